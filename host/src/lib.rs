//! Serves LLM agents to front ends, with every pipeline in a WASI sandbox.

pub mod admin;
pub mod app;
pub mod attachments;
pub mod auth;
pub mod authoring;
pub mod cli;
pub mod config;
pub mod deploy;
pub mod expression;
pub mod model;
mod outbound;
pub mod protocol;
pub mod run;
pub mod server;
pub mod session;
pub mod settings;
pub mod surface;
pub mod telemetry;
pub mod tools;
pub mod workflow;
