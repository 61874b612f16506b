//! A thread as a chat shows it after a reload.
