//! Building with esbuild and componentize-qjs.

use std::path::Path;

use serde_json::Value;

use super::toolchain::{Toolchain, write};
use super::world::{self, Import};

const SDK: &str = "node_modules/helix/src";

pub fn build(root: &Path, scratch: &Path, component: &Path) -> anyhow::Result<()> {
    let tools = Toolchain { root, how_to_get: "get Node.js 20 or later from https://nodejs.org" };
    tools.install_once("package.json", "node_modules", || {
        let install = ["install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
        tools.run(tools.command("npm").args(install)).map(drop)
    })?;

    let tools = Toolchain { root, how_to_get: "run `npm install --save-dev esbuild componentize-qjs`" };
    let programs = root.join("node_modules/.bin");
    let [entry, bundle, report] = ["entry.js", "bundle.js", "bundle.json"].map(|name| scratch.join(name));
    let make_bundle = |entry: &Path| {
        let mut esbuild = tools.command(programs.join("esbuild"));
        esbuild.arg(entry).args(["--bundle", "--format=esm", "--target=es2023", "--log-level=warning"]);
        esbuild.args(["--external:helix:*", "--external:wasi:*", &format!("--inject:./{SDK}/component/fetch.js")]);
        tools
            .run(esbuild.arg(format!("--outfile={}", bundle.display())).arg(format!("--metafile={}", report.display())))
    };

    // A first bundle shows which of the SDK's modules are left after tree shaking.
    let source = if root.join("pipeline.ts").exists() { "pipeline.ts" } else { "pipeline.js" };
    make_bundle(Path::new(source))?;
    let kept = kept_files(root, &std::fs::read_to_string(&report)?.parse()?);
    let imports = world::imports(|name| {
        let module = if name == "http" { "component/fetch" } else { name };
        root.join(format!("{SDK}/{module}.js")).canonicalize().is_ok_and(|module| kept.contains(&module))
    });
    write(&entry, entry_module(source, &imports))?;
    make_bundle(&entry)?;

    let mut componentize = tools.command(programs.join("componentize-qjs"));
    componentize.arg("--wit").arg(world::write_wit(scratch, &imports)?).arg("--js").arg(bundle);
    tools.run(componentize.arg("--output").arg(component)).map(drop)
}

fn kept_files(root: &Path, report: &Value) -> Vec<std::path::PathBuf> {
    let outputs = report["outputs"].as_object().into_iter().flat_map(|outputs| outputs.values());
    let inputs = outputs.filter_map(|output| output["inputs"].as_object()).flatten();
    let kept = inputs.filter(|(_, input)| input["bytesInOutput"] != 0);
    kept.filter_map(|(path, _)| root.join(path).canonicalize().ok()).collect()
}

fn entry_module(source: &str, imports: &[Import]) -> String {
    let http_types = imports.iter().find(|(name, _)| *name == "http").map(|_| &("httpTypes", "wasi:http/types@0.3.0"));
    let (statements, names): (String, String) = (imports.iter().chain(http_types))
        .map(|(name, interface)| (format!("import * as {name} from \"{interface}\";\n"), format!(", {name}")))
        .unzip();
    format!(
        "import \"helix/component/globals\";
import {{ implement }} from \"helix/component/exports\";
import * as project from \"../../{source}\";
{statements}
export const {{ run, describe }} = implement(project, {{ wit{names} }});
"
    )
}
