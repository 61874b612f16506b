//! The host as its operator meets it: limits, slow peers, stopping, and what it reports.

mod callers;
mod nginx;
mod peers;
mod reports;
mod stopping;
mod traces;
