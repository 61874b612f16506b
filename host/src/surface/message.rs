//! The envelope of an A2UI message.

use serde_json::Value;

/// The id of the v0.9 basic catalog.
pub const BASIC_CATALOG: &str = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Version {
    V0_8,
    #[default]
    V0_9,
    V0_9_1,
    V1_0,
}

impl Version {
    pub const CHOICES: &str = "v0.8, v0.9, v0.9.1 or v1.0";

    /// With or without the `v`, since the versions themselves disagree about it.
    pub fn named(name: &str) -> Option<Version> {
        match name.strip_prefix('v').unwrap_or(name) {
            "0.8" => Some(Version::V0_8),
            "0.9" => Some(Version::V0_9),
            "0.9.1" => Some(Version::V0_9_1),
            "1.0" => Some(Version::V1_0),
            _ => None,
        }
    }

    /// The version that a message says it is in. Those of v0.8 do not say.
    pub fn of_message(message: &Value) -> Option<Version> {
        message.get("version").map_or(Some(Version::V0_8), |version| Version::named(version.as_str()?))
    }

    /// What messages carry as `version`.
    pub fn on_the_wire(self) -> Option<&'static str> {
        match self {
            Version::V0_8 => None,
            Version::V0_9 => Some("v0.9"),
            Version::V0_9_1 => Some("v0.9.1"),
            Version::V1_0 => Some("1.0"),
        }
    }

    /// Whether a renderer of this version reads the message.
    pub fn reads(self, message: &Value) -> bool {
        let has = |kinds: &[&str]| kinds.iter().any(|kind| message.get(kind).is_some());
        let is_v0_8_kind = has(&["beginRendering", "surfaceUpdate", "dataModelUpdate"]);
        match (self, Version::of_message(message)) {
            (Version::V0_8, Some(Version::V0_8)) => is_v0_8_kind || has(&["deleteSurface"]),
            (Version::V0_9 | Version::V0_9_1, Some(Version::V0_9 | Version::V0_9_1))
            | (Version::V1_0, Some(Version::V1_0)) => !is_v0_8_kind,
            _ => false,
        }
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "v{}", self.on_the_wire().unwrap_or("0.8").trim_start_matches('v'))
    }
}

/// A message's kind, such as `createSurface`, the id of the surface that it is about, and its content.
pub fn surface_of(message: &Value) -> Option<(&str, &str, &Value)> {
    message
        .as_object()?
        .iter()
        .find_map(|(kind, content)| Some((kind.as_str(), content["surfaceId"].as_str()?, content)))
}

/// A component's id as v1.0 needs it: letters, digits and `_`, with no digit first.
pub fn identifier(id: &str) -> String {
    let mut safe = String::from(if id.starts_with(|first: char| !first.is_ascii_digit()) { "" } else { "_" });
    for character in id.chars() {
        match character {
            '_' | 'a'..='z' | 'A'..='Z' | '0'..='9' => safe.push(character),
            _ => safe += &format!("_{:x}_", u32::from(character)),
        }
    }
    safe
}
