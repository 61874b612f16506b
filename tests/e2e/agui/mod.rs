//! `agui://`, as a client meets it.

mod http;
mod reference;
mod streams;
