//! A pipeline's `source:`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::oci::{self, Reference};

/// Names appear in URLs, keys and tables.
const MAX_NAME_CHARS: usize = 64;

pub enum Source {
    File(PathBuf),
    /// By the name that `deploy` was given.
    Deployed(String),
    Registry(Reference),
}

impl Source {
    /// A name has no `.` and no `/`, so nothing can be taken for both a name and a file.
    pub fn parse(written: &str, folder: &Path) -> anyhow::Result<Source> {
        Ok(match written.split_once("://") {
            Some(("oci", _)) => Source::Registry(oci::reference(written)?),
            Some((scheme, _)) => bail!("`{scheme}://` is not a source; write a file, a deployed name or oci://"),
            None if written.contains(['.', '/']) => Source::File(folder.join(written)),
            None => check_name(written).map(|()| Source::Deployed(written.to_owned()))?,
        })
    }
}

pub fn check_name(name: &str) -> anyhow::Result<()> {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || matches!(character, '-' | '_');
    ensure!(
        (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(is_allowed),
        "{name:?} cannot be a deployed name, which has 1 to {MAX_NAME_CHARS} ASCII letters, digits, `-` and `_`"
    );
    Ok(())
}
