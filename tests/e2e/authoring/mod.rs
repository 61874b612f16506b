//! Writing pipelines: `new`, `build`, the three SDKs and the example guests.

mod examples;
mod project;
mod templates;
mod tour;
