//! End-to-end tests of the real binary. They are one test binary, so that it is linked once.

mod a2ui;
mod agents;
mod agui;
mod attachments;
mod auth;
mod authoring;
mod config;
mod deploy;
mod docs;
mod expressions;
mod front_ends;
mod install;
mod models;
mod operations;
mod playground;
mod sandbox;
mod stores;
mod support;
mod threads;
mod workflows;
