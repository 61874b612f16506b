//! End-to-end tests: stores.
