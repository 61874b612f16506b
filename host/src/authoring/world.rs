//! The world that a Python or JavaScript project is built for. Their toolchains import all of a world, used or not,
//! so each build gets one that holds only the capabilities that the project uses.

use std::path::{Path, PathBuf};

use super::toolchain::write;

pub const PIPELINE_WIT: &str = include_str!("../../../wit/pipeline.wit");

const PACKAGES: [(&str, &str); 4] = [
    ("pipeline.wit", PIPELINE_WIT),
    ("clocks.wit", include_str!("../../../guests/wasi/clocks.wit")),
    ("http.wit", include_str!("../../../guests/wasi/http.wit")),
    ("random.wit", include_str!("../../../guests/wasi/random.wit")),
];

/// The SDKs' name for an interface, and its own.
pub type Import = (&'static str, &'static str);

const ALWAYS: [Import; 6] = [
    ("files", "helix:pipeline/files@0.1.0"),
    ("log", "helix:pipeline/log@0.1.0"),
    ("session", "helix:pipeline/session@0.1.0"),
    ("transcript", "helix:pipeline/transcript@0.1.0"),
    ("clock", "wasi:clocks/monotonic-clock@0.3.0"),
    ("random", "wasi:random/random@0.3.0"),
];

const NEEDING_GRANTS: [Import; 4] = [
    ("model", "helix:pipeline/model@0.1.0"),
    ("tools", "helix:pipeline/tools@0.1.0"),
    ("routes", "helix:pipeline/routes@0.1.0"),
    ("http", "wasi:http/client@0.3.0"),
];

pub fn imports(is_used: impl Fn(&str) -> bool) -> Vec<Import> {
    ALWAYS.into_iter().chain(NEEDING_GRANTS.into_iter().filter(|(name, _)| is_used(name))).collect()
}

/// Gives the folder of the WIT.
pub fn write_wit(scratch: &Path, imports: &[Import]) -> anyhow::Result<PathBuf> {
    let folder = scratch.join("wit");
    for (name, text) in PACKAGES {
        let text = if name == "pipeline.wit" { for_imports(text, imports) } else { text.to_owned() };
        write(&folder.join("deps").join(name), text)?;
    }
    let imports: String = imports.iter().map(|(_, interface)| format!("    import {interface};\n")).collect();
    let world = format!(
        "package helix:build;

world guest {{
    use helix:pipeline/data@0.1.0.{{chunk, exchange, tool-description}};
{imports}
    export run: async func(exchange: exchange) -> stream<chunk>;
    export describe: func() -> option<tool-description>;
}}
"
    );
    write(&folder.join("world.wit"), world)?;
    Ok(folder)
}

/// `tools` takes a type from `model`, which would bring `model.chat` along with it.
fn for_imports(pipeline_wit: &str, imports: &[Import]) -> String {
    let uses_model = imports.iter().any(|(name, _)| *name == "model");
    let lines = pipeline_wit.lines().filter(|line| uses_model || !line.trim_start().starts_with("chat:"));
    lines.collect::<Vec<_>>().join("\n")
}
