//! Files that travel apart from their messages.
