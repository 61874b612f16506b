//! An amount of memory or data.

use std::str::FromStr;

use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Expanded;

/// A size with its unit, such as `64MiB`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Expanded<String>")]
#[schemars(inline, with = "String")]
pub struct Size(ByteSize);

impl Size {
    pub const fn mib(count: u64) -> Size {
        Size(ByteSize::mib(count))
    }

    pub fn bytes(self) -> u64 {
        self.0.as_u64()
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Size, String> {
        // Whoever writes `memory: 64` does not mean bytes.
        let size = text.parse().ok().filter(|_| text.ends_with(char::is_alphabetic));
        size.map(Size).ok_or_else(|| format!("`{text}` is not a size with its unit, such as 64MiB"))
    }
}

impl TryFrom<Expanded<String>> for Size {
    type Error = String;

    fn try_from(Expanded(text): Expanded<String>) -> Result<Size, String> {
        text.parse()
    }
}
