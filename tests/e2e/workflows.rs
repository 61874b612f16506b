//! End-to-end tests: workflows.
