//! Turns uploaded files into text or media for the model.
