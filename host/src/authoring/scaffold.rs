//! `new`: writes a project, with its own copy of the SDK.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use include_dir::{Dir, DirEntry, include_dir};

use super::toolchain::write;
use super::{Language, world};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../templates");

/// Source folders and manifests are named one by one, so that no build output beside them is embedded.
enum Embedded {
    Folder(Dir<'static>),
    File(&'static str),
}

/// In the repository's layout, since the crates find each other and the WIT by relative paths.
static RUST_SDK: [(&str, Embedded); 7] = [
    ("wit/pipeline.wit", Embedded::File(world::PIPELINE_WIT)),
    ("a2ui/Cargo.toml", Embedded::File(include_str!("../../../a2ui/Cargo.toml"))),
    ("a2ui/src", Embedded::Folder(include_dir!("$CARGO_MANIFEST_DIR/../a2ui/src"))),
    ("guests/sdk/Cargo.toml", Embedded::File(include_str!("../../../guests/sdk/Cargo.toml"))),
    ("guests/sdk/src", Embedded::Folder(include_dir!("$CARGO_MANIFEST_DIR/../guests/sdk/src"))),
    ("guests/sdk/macro/Cargo.toml", Embedded::File(include_str!("../../../guests/sdk/macro/Cargo.toml"))),
    ("guests/sdk/macro/src", Embedded::Folder(include_dir!("$CARGO_MANIFEST_DIR/../guests/sdk/macro/src"))),
];
static PYTHON_SDK: [(&str, Embedded); 1] =
    [("", Embedded::Folder(include_dir!("$CARGO_MANIFEST_DIR/../guests/python/helix")))];
static JS_SDK: [(&str, Embedded); 2] = [
    ("package.json", Embedded::File(include_str!("../../../guests/js/package.json"))),
    ("src", Embedded::Folder(include_dir!("$CARGO_MANIFEST_DIR/../guests/js/src"))),
];

#[derive(clap::Args)]
pub struct NewArgs {
    /// The folder to make. Its last part names the pipeline
    #[arg(value_name = "NAME")]
    pub folder: PathBuf,
    /// The language to write the pipeline in
    #[arg(long, value_enum, default_value = "rust")]
    pub lang: Language,
}

/// Makes a project, and says what to do next.
pub fn new(NewArgs { folder, lang }: NewArgs) -> anyhow::Result<()> {
    let name = name_of(&folder)?;
    let is_free = folder.read_dir().map_or(!folder.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} exists already, and is not an empty folder. Choose another name", folder.display());

    let (template, sdk, source, test): (_, &[_], _, _) = match lang {
        Language::Rust => ("rust", &RUST_SDK, "src/lib.rs", "cargo test"),
        Language::Python => ("python", &PYTHON_SDK, "pipeline.py", "python3 -m unittest"),
        Language::Js => ("js", &JS_SDK, "pipeline.js", "npm test"),
    };
    for template in ["shared", template] {
        for (path, text) in files(TEMPLATES.get_dir(template).expect("every language has a template")) {
            let path = path.strip_prefix(template)?.to_string_lossy();
            let text = text.replace("{{name}}", &name).replace("{{source}}", source).replace("{{test}}", test);
            // Cargo would take a template's manifest for one of the repository's.
            write(&folder.join(path.trim_end_matches(".template")), &text)?;
        }
    }
    for (place, embedded) in sdk {
        let place = folder.join("helix").join(place);
        match embedded {
            Embedded::File(text) => write(&place, text)?,
            Embedded::Folder(dir) => files(dir).iter().try_for_each(|(path, text)| write(&place.join(path), text))?,
        }
    }
    eprintln!(
        "Made {folder}; the pipeline is in {source}. Next:\n  cd {folder}\n  helix-wasm-host dev",
        folder = folder.display()
    );
    Ok(())
}

/// A name that suits Cargo, npm and a `wasm://` address alike.
fn name_of(folder: &Path) -> anyhow::Result<String> {
    let folder = std::path::absolute(folder)?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_allowed = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_');
    ensure!(
        name.starts_with(|first: char| first.is_ascii_lowercase()) && name.chars().all(is_allowed),
        "`{name}` cannot name a pipeline. Start with a letter, and use only a-z, 0-9, `-` and `_`, as in `my-pipeline`"
    );
    Ok(name.into_owned())
}

fn files(dir: &'static Dir) -> Vec<(&'static Path, &'static str)> {
    let of_entry = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(dir) if dir.path().ends_with("__pycache__") => Vec::new(),
        DirEntry::Dir(dir) => files(dir),
        DirEntry::File(file) => file.contents_utf8().map(|text| (file.path(), text)).into_iter().collect(),
    };
    dir.entries().iter().flat_map(of_entry).collect()
}
