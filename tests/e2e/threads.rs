//! End-to-end tests: threads.
