//! Translations between wire formats and runs.

pub mod a2ui;
pub mod aisdk;
pub mod copilotkit;
