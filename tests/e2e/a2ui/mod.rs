//! `a2ui://`, and surfaces in general.

mod browser;
mod cards;
mod clicks;
mod client;
mod generated;
mod http;
mod markdown;
mod messages;
mod reference;
mod renderers;
mod streaming;
