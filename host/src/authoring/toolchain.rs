//! Running other languages' tools, and writing files for them.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, ensure};

/// The programs of one language, run in a project's folder.
pub struct Toolchain<'a> {
    pub root: &'a Path,
    /// Ends the sentence that says a program is missing.
    pub how_to_get: &'static str,
}

impl Toolchain<'_> {
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root).stdin(Stdio::null()).stderr(Stdio::inherit());
        command
    }

    /// Gives the command's stdout. Its progress and errors go straight to the terminal.
    pub fn run(&self, command: &mut Command) -> anyhow::Result<String> {
        let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        let output = command.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => anyhow!("`{program}` is not installed: {}", self.how_to_get),
            _ => anyhow!("cannot run `{program}`: {error}"),
        })?;
        ensure!(output.status.success(), "`{program}` failed; its message is above");
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Runs `install` unless it has already filled `folder` from the manifest as it is now.
    pub fn install_once(
        &self,
        manifest: &str,
        folder: &str,
        install: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let wanted = std::fs::read(self.root.join(manifest)).with_context(|| format!("cannot read {manifest}"))?;
        let stamp = self.root.join(folder).join(".helix-installed");
        if std::fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
            return Ok(());
        }
        eprintln!("Installing {manifest} into {folder}");
        install()?;
        write(&stamp, wanted)
    }
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, content));
    written.with_context(|| format!("cannot write {}", path.display()))
}
