//! Serves LLM agents to front ends, with every pipeline in a WASI sandbox.

pub mod attachments;
pub mod auth;
pub mod authoring;
pub mod config;
pub mod expression;
pub mod model;
pub mod protocol;
pub mod session;
pub mod surface;
pub mod tools;
