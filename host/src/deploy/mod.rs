//! Where a pipeline's code comes from, and whether it may be loaded.

mod catalog;
mod component;
mod config;
mod history;
pub mod oci;
mod source;
mod trust;

pub use catalog::Catalog;
pub use component::Component;
pub use config::DeployConfig;
pub use history::{History, Version, short};
pub use source::{Source, check_name};
pub use trust::Trust;
