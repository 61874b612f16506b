//! Surfaces, whichever protocol carries them.
