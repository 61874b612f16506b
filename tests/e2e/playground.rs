//! End-to-end tests: playground.
