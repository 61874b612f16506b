//! The session stores, and many hosts that share one.

mod fixtures;
mod redis_server;
mod redis_store;
mod sqlite;
mod suite;
