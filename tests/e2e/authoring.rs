//! End-to-end tests: authoring.
