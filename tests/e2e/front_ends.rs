//! End-to-end tests: front ends.
