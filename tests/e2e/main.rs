//! End-to-end tests of the real binary. They are one test binary, so that it is linked once.

mod a2ui;
mod agents;
mod attachments;
mod auth;
mod authoring;
mod expressions;
mod front_ends;
mod models;
mod stores;
