//! End-to-end tests: attachments.
