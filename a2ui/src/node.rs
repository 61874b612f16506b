//! A tree of components, and how it becomes the flat list that A2UI sends.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::Surface;

/// Any component, with its children. Every builder converts into one.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub(crate) id: Option<String>,
    /// A JSON object.
    pub(crate) properties: Value,
    /// Each child, with the place in `properties` where its id belongs.
    pub(crate) children: Vec<(String, Node)>,
    /// Starting values for the data model, by path.
    pub(crate) data: Vec<(String, Value)>,
}

/// A list of components of mixed types.
#[macro_export]
macro_rules! nodes {
    ($($component:expr),* $(,)?) => { ::std::vec![$($crate::Node::from($component)),*] };
}

impl Node {
    pub(crate) fn new(component: &str) -> Self {
        Node { id: None, properties: json!({"id": null, "component": component}), children: vec![], data: vec![] }
    }

    /// Its share of the free space in a row or column.
    pub fn weight(mut self, weight: f64) -> Self {
        self.properties["weight"] = weight.into();
        self
    }

    /// A flat list to add to another surface: the top one is `id`, and generated ids start with it.
    pub fn into_components(self, id: &str) -> Vec<Value> {
        self.flatten(id, id).components
    }

    pub(crate) fn flatten(mut self, id: &str, prefix: &str) -> Surface {
        self.id = None;
        let mut chosen = HashSet::new();
        self.collect_ids(&mut chosen);
        let mut flattener = Flattener { surface: Surface::default(), chosen, prefix, count: 0 };
        flattener.add(self, id.into());
        flattener.surface
    }

    fn collect_ids(&self, ids: &mut HashSet<String>) {
        ids.extend(self.id.clone());
        self.children.iter().for_each(|(_, child)| child.collect_ids(ids));
    }
}

struct Flattener<'a> {
    surface: Surface,
    /// The ids that the author gave, which generated ones must avoid.
    chosen: HashSet<String>,
    prefix: &'a str,
    count: usize,
}

impl Flattener<'_> {
    fn add(&mut self, mut node: Node, id: String) {
        // Parents go first, so that a renderer can draw from the top as components arrive.
        let position = self.surface.components.len();
        self.surface.components.push(Value::Null);
        for (place, mut child) in node.children {
            let child_id = child.id.take().unwrap_or_else(|| self.fresh_id());
            if let Some(place) = node.properties.pointer_mut(&place) {
                *place = child_id.as_str().into();
                self.add(child, child_id);
            }
        }
        for (path, value) in node.data {
            self.surface.set(&path, value);
        }
        node.properties["id"] = id.into();
        self.surface.components[position] = node.properties;
    }

    fn fresh_id(&mut self) -> String {
        loop {
            self.count += 1;
            let id = format!("{}_{}", self.prefix, self.count);
            if !self.chosen.contains(&id) {
                return id;
            }
        }
    }
}
