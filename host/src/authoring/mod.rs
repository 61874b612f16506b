//! Making and building pipeline projects.
