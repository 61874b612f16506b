//! End-to-end tests: a2ui.
