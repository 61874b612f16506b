//! Walks a flat component list as a renderer would.

use std::collections::{HashMap, HashSet};

use helix_a2ui::{ROOT, Surface, pointer_segment};
use serde_json::Value;

/// Templates within templates multiply, so a small surface can describe an endless page. No
/// browser stays usable with this many components.
const MAX_INSTANCES: usize = 100_000;

/// A relative path grows with each template that it passes through, and none in use comes close.
const MAX_SCOPE_BYTES: usize = 1024;

/// One place on screen where a component shows.
pub struct Instance<'a> {
    pub component: &'a Value,
    /// The data path of the list item that it is repeated for, or "".
    scope: String,
}

impl Instance<'_> {
    /// The JSON Pointer that a binding's path means here.
    pub fn pointer(&self, path: &str) -> String {
        let base = if path.starts_with('/') { "" } else { &self.scope };
        path.split('/')
            .filter(|segment| !matches!(*segment, "" | "."))
            .fold(base.to_owned(), |to, segment| to + "/" + segment)
    }

    /// The pointer that a value is bound to, if it is a binding.
    pub fn bound(&self, value: &Value) -> Option<String> {
        binding(value).map(|path| self.pointer(path))
    }
}

/// The places in the data model that inputs write to.
pub struct Editable(HashSet<String>);

impl Editable {
    pub fn of(shown: &[Instance<'_>]) -> Self {
        Editable(shown.iter().filter_map(|input| input.bound(&input.component["value"])).collect())
    }

    pub fn covers(&self, pointer: &str) -> bool {
        let mut parents = pointer.match_indices('/').map(|(end, _)| &pointer[..end]).chain([pointer]);
        parents.any(|parent| self.0.contains(parent))
    }
}

/// The path of a binding.
pub fn binding(value: &Value) -> Option<&str> {
    value["path"].as_str()
}

/// The ids that a component names as its children, its template included.
pub fn child_ids(component: &Value) -> impl Iterator<Item = &str> {
    let list = |name| component[name].as_array().into_iter().flatten();
    let single = ["child", "trigger", "content"].into_iter().map(|name| &component[name]);
    let tabs = list("tabs").map(|tab| &tab["child"]);
    single.chain(list("children")).chain(tabs).chain([&component["children"]["componentId"]]).filter_map(Value::as_str)
}

/// Everything that shows, starting from the root. None if that is too much to draw.
pub fn instances(surface: &Surface) -> Option<Vec<Instance<'_>>> {
    let by_id: HashMap<_, _> =
        surface.components.iter().filter_map(|each| Some((each["id"].as_str()?, each))).collect();
    let mut pending = vec![(ROOT, String::new())];
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    let mut steps = 0;
    while let Some((id, scope)) = pending.pop() {
        let Some(&component) = by_id.get(id).filter(|_| seen.insert((id, scope.clone()))) else { continue };
        let instance = Instance { component, scope };
        let before = pending.len();
        match (component["children"]["componentId"].as_str(), instance.bound(&component["children"])) {
            (Some(template), Some(list)) => {
                for key in keys(surface.data.pointer(&list)) {
                    let scope = (list.len() + key.len() < MAX_SCOPE_BYTES).then(|| format!("{list}/{key}"))?;
                    pending.push((template, scope));
                }
            }
            _ => pending.extend(child_ids(component).map(|child| (child, instance.scope.clone()))),
        }
        steps += pending.len() - before;
        if steps > MAX_INSTANCES {
            return None;
        }
        found.push(instance);
    }
    Some(found)
}

fn keys(list: Option<&Value>) -> Vec<String> {
    match list {
        Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
        Some(Value::Object(fields)) => fields.keys().map(|key| pointer_segment(key)).collect(),
        _ => Vec::new(),
    }
}
