//! Writes version-neutral components and data as the messages of one A2UI version.

mod v0_8;
mod v1_0;

use helix_a2ui::{Surface, pointer_segment};
use serde_json::{Value, json};

use crate::surface::{BASIC_CATALOG, Version};

/// How to write to one client.
#[derive(Clone)]
pub struct Dialect {
    pub version: Version,
    /// None is the version's basic catalog.
    pub catalog_id: Option<String>,
}

impl Dialect {
    /// Replaces whatever the client has under `id`.
    pub fn draw(&self, id: &str, surface: &Surface, out: &mut Vec<Value>) {
        self.open(id, out);
        self.components(id, &surface.components, out);
        if !surface.data.is_null() {
            self.data(id, "/", &surface.data, out);
        }
    }

    /// Creating a surface twice is an error, while deleting an unknown one is not.
    pub fn open(&self, id: &str, out: &mut Vec<Value>) {
        out.push(self.delete(id));
        let basic = match self.version {
            Version::V0_8 => return,
            Version::V0_9 | Version::V0_9_1 => BASIC_CATALOG,
            Version::V1_0 => v1_0::BASIC_CATALOG,
        };
        let catalog = self.catalog_id.as_deref().unwrap_or(basic);
        out.push(self.message("createSurface", json!({"surfaceId": id, "catalogId": catalog})));
    }

    pub fn delete(&self, id: &str) -> Value {
        self.message("deleteSurface", json!({"surfaceId": id}))
    }

    pub fn components(&self, id: &str, components: &[Value], out: &mut Vec<Value>) {
        let components: Vec<_> = match self.version {
            _ if components.is_empty() => return,
            Version::V0_8 => return v0_8::components(id, components, self.catalog_id.as_deref(), out),
            Version::V0_9 | Version::V0_9_1 => components.to_vec(),
            Version::V1_0 => components.iter().map(v1_0::component).collect(),
        };
        let content = Value::from_iter([("surfaceId", json!(id)), ("components", components.into())]);
        out.push(self.message("updateComponents", content));
    }

    pub fn data(&self, id: &str, path: &str, value: &Value, out: &mut Vec<Value>) {
        match self.version {
            Version::V0_8 => v0_8::data(id, path, value, out),
            _ => out.push(self.message("updateDataModel", json!({"surfaceId": id, "path": path, "value": value}))),
        }
    }

    /// Sets each of the model's fields, and leaves the client's others as they are.
    pub fn merge_data(&self, id: &str, model: &Value, out: &mut Vec<Value>) {
        for (key, value) in model.as_object().into_iter().flatten() {
            self.data(id, &format!("/{}", pointer_segment(key)), value, out);
        }
    }

    fn message(&self, kind: &str, content: Value) -> Value {
        let version = self.version.on_the_wire().map(|version| ("version", version.into()));
        version.into_iter().chain([(kind, content)]).collect()
    }
}
