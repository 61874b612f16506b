//! What every part of the YAML is made of: values that know their line, URIs and limits.

mod limits;
mod read;
mod size;
mod text;
mod uri;

pub use limits::{HostLimits, PipelineLimits};
pub use read::read;
pub use size::Size;
pub use text::{Expanded, Located, Mistake, Text};
pub use uri::{Endpoint, Protocol, Queue, TargetUri, Trigger};
