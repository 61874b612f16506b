//! A2UI over SSE.
