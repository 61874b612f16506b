//! Version-neutral A2UI surfaces.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A whole user interface. The host encodes it for the A2UI version that the client speaks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    /// None draws on the surface that the client asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// A flat list in the shape of the v0.9 basic catalog. The top one has the id `root`.
    pub components: Vec<Value>,
    /// The data model that bindings point into.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
}
