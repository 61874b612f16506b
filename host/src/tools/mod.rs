//! The tools that a guest may call.
