//! Making and building pipeline projects.

mod javascript;
mod python;
mod rust;
mod scaffold;
mod toolchain;
mod world;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

pub use scaffold::{NewArgs, new};

/// What every project builds, and its `helix.yaml` names.
const COMPONENT: &str = "pipeline.wasm";
/// Inside a project, for generated files.
const BUILD_FOLDER: &str = ".helix/build";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    /// JavaScript or TypeScript
    #[value(aliases = ["javascript", "ts", "typescript"])]
    Js,
}

#[derive(clap::Args)]
pub struct BuildArgs {
    /// The project's folder, or one inside it
    #[arg(default_value = ".")]
    pub folder: PathBuf,
}

/// Builds a project, and gives its component.
pub fn build(args: BuildArgs) -> anyhow::Result<PathBuf> {
    Project::find(&args.folder)?.build()
}

/// A folder that builds one pipeline.
pub struct Project {
    pub root: PathBuf,
    language: Language,
}

impl Project {
    /// The project in `folder`, or in the nearest folder above it.
    pub fn find(folder: &Path) -> anyhow::Result<Project> {
        const MARKS: [(&str, Language); 4] = [
            ("pipeline.py", Language::Python),
            ("pipeline.ts", Language::Js),
            ("pipeline.js", Language::Js),
            ("Cargo.toml", Language::Rust),
        ];
        let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        for root in folder.ancestors() {
            if let Some((_, language)) = MARKS.iter().find(|(file, _)| root.join(file).is_file()) {
                return Ok(Project { root: root.to_owned(), language: *language });
            }
        }
        bail!(
            "{} is not in a project: it has no Cargo.toml, pipeline.py, pipeline.js or pipeline.ts. Make one with \
             `helix-wasm-host new NAME`",
            folder.display()
        )
    }

    /// Gives the component. A build that fails leaves the last one as it was.
    pub fn build(&self) -> anyhow::Result<PathBuf> {
        let scratch = self.root.join(BUILD_FOLDER);
        let built = scratch.join(COMPONENT);
        std::fs::create_dir_all(&scratch).with_context(|| format!("cannot make {}", scratch.display()))?;
        match self.language {
            Language::Rust => rust::build(&self.root, &built)?,
            Language::Python => python::build(&self.root, &scratch, &built)?,
            Language::Js => javascript::build(&self.root, &scratch, &built)?,
        }
        let component = self.root.join(COMPONENT);
        std::fs::rename(built, &component).with_context(|| format!("cannot write {}", component.display()))?;
        Ok(component)
    }

    /// The files whose change calls for a new build: all but hidden ones, `helix.yaml` and what builds write.
    pub fn sources(&self) -> Vec<PathBuf> {
        const NOT_SOURCES: [&str; 7] =
            ["target", "node_modules", "__pycache__", "Cargo.lock", "package-lock.json", "helix.yaml", COMPONENT];
        let (mut files, mut folders) = (Vec::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name();
                if name.as_encoded_bytes().starts_with(b".") || NOT_SOURCES.iter().any(|other| name == *other) {
                    continue;
                }
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if is_folder { &mut folders } else { &mut files }.push(entry.path());
            }
        }
        files.sort();
        files
    }
}
