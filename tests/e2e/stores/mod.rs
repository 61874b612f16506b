//! The session stores, and many hosts that share one.

mod command;
mod crashes;
mod fixtures;
mod hosts;
mod load;
pub mod redis_server;
mod redis_store;
mod sqlite;
mod suite;
