//! Building with componentize-py.

use std::path::Path;

use super::toolchain::{Toolchain, write};
use super::world;

const ENVIRONMENT: &str = ".venv";
const REQUIREMENTS: &str = "requirements.txt";

/// A component holds exactly the modules that importing the pipeline loads, so they tell what it can use.
const LIST_MODULES: &str = "import sys
if sys.version_info < (3, 11):
    sys.exit('The SDK needs Python 3.11 or later. Delete .venv, and build with a newer python3.')
import pipeline
print('', *sys.modules, sep='\\n')";

const APP: &str = "import pipeline
from helix._component import export

WitWorld = export(pipeline)
";

pub fn build(root: &Path, scratch: &Path, component: &Path) -> anyhow::Result<()> {
    let tools = Toolchain { root, how_to_get: "get Python 3.11 or later from https://www.python.org/downloads/" };
    let environment = root.join(ENVIRONMENT);
    let [python, componentize] = ["bin/python", "bin/componentize-py"].map(|program| environment.join(program));
    tools.install_once(REQUIREMENTS, ENVIRONMENT, || {
        tools.run(tools.command("python3").args(["-m", "venv", ENVIRONMENT]))?;
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", REQUIREMENTS];
        tools.run(tools.command(&python).args(install)).map(drop)
    })?;

    let modules = tools.run(tools.command(&python).args(["-B", "-c", LIST_MODULES]))?;
    let imports = world::imports(|name| modules.lines().any(|module| module.strip_prefix("helix.") == Some(name)));
    let wit = world::write_wit(scratch, &imports)?;
    write(&scratch.join("helix_app.py"), APP)?;

    eprintln!("Compiling with componentize-py, which takes some seconds");
    let tools =
        Toolchain { root, how_to_get: "add `componentize-py` to requirements.txt, or delete .venv to reinstall" };
    let mut command = tools.command(componentize);
    command.env("VIRTUAL_ENV", environment).arg("-d").arg(wit).args(["-w", "guest", "componentize", "helix_app"]);
    tools.run(command.args(["-p", ".", "-p"]).arg(scratch).arg("-o").arg(component)).map(drop)
}
