//! Surfaces that a model draws. What it has read can steer it, so it may name only allowed URLs.

use std::sync::LazyLock;

use helix_a2ui::Surface;
use helix_a2ui::catalog::{KINDS, Kind, Property};
use helix_exchange::Tool;
use serde_json::{Value, json};
use url::Url;

use super::images::defuse;
use super::tree::{Editable, Instance, instances};
use super::validate::{self, MAX_MISTAKES};

/// The addresses that a model's surface may load or open. The default allows none.
#[derive(Clone, Debug, Default)]
pub struct MediaPolicy {
    prefixes: Vec<Url>,
}

impl MediaPolicy {
    /// Allows an origin such as `https://cdn.example.com`, or one folder of it.
    pub fn allow(&mut self, prefix: &str) -> Result<(), String> {
        let url =
            Url::parse(prefix).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
        self.prefixes
            .push(url.ok_or_else(|| format!("`{prefix}` is not an address such as https://cdn.example.com/images"))?);
        Ok(())
    }

    fn allows(&self, address: &str) -> bool {
        let Ok(url) = Url::parse(address) else { return false };
        // A browser takes `https:host/path` for a path on the page's own site.
        let is_absolute = address.get(url.scheme().len()..).is_some_and(|rest| rest.starts_with("://"));
        is_absolute
            && self.prefixes.iter().any(|prefix| {
                let rest = url.path().strip_prefix(prefix.path().trim_end_matches('/'));
                url.origin() == prefix.origin() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
    }

    fn describe(&self) -> String {
        if self.prefixes.is_empty() {
            return "No URL is allowed, so do not use Image, Video or AudioPlayer.".into();
        }
        format!("URLs must start with {}.", self.prefixes.iter().map(Url::as_str).collect::<Vec<_>>().join(" or "))
    }
}

/// The tool to offer a model, under `name`. Its arguments go to [`surface_from_model`].
pub fn drawing_tool(name: &str, media: &MediaPolicy) -> Tool {
    static CATALOG: LazyLock<String> = LazyLock::new(|| KINDS.iter().map(describe_kind).collect::<Vec<_>>().join("\n"));
    let description = format!(
        "Shows the user a form, card or other interface. Use it where that serves better than text. `components` is a \
         flat list; parents name children by id, and the top one has the id \"root\". Bind each input's value to a \
         path, give its starting value in `data`, and put the same path in the button's context. A click comes back \
         as the user's next message. {}\nExample: {}\nTypes (? is optional):\n{}",
        media.describe(),
        json!({"components": [
            {"id": "root", "component": "Column", "children": ["name", "send"]},
            {"id": "name", "component": "TextField", "label": "Name", "value": {"path": "/name"}},
            {"id": "send", "component": "Button", "child": "send_label",
             "action": {"event": {"name": "submit", "context": {"name": {"path": "/name"}}}}},
            {"id": "send_label", "component": "Text", "text": "Send"},
        ], "data": {"name": ""}}),
        *CATALOG,
    );
    let types: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
    let component = json!({
        "type": "object",
        "properties": {"id": {"type": "string"}, "component": {"type": "string", "enum": types}},
        "required": ["id", "component"],
        "additionalProperties": true,
    });
    let parameters = json!({
        "type": "object",
        "properties": {
            "components": {"type": "array", "items": component},
            "data": {"type": "object", "additionalProperties": true},
        },
        "required": ["components"],
    });
    Tool { name: name.into(), description, parameters }
}

fn describe_kind(kind: &Kind) -> String {
    let describe = |property: &Property| {
        format!("{}{}:{}", property.name, if property.required { "" } else { "?" }, validate::describe(property.shape))
    };
    format!("{} {}", kind.name, kind.properties.iter().map(describe).collect::<Vec<_>>().join(" "))
}

/// The surface in a drawing tool's arguments, or what the model must put right.
pub fn surface_from_model(arguments: &Value, media: &MediaPolicy) -> Result<Surface, String> {
    let components = arguments["components"].as_array().ok_or("Nothing was drawn: `components` must be a list.")?;
    let surface = Surface { id: None, components: components.clone(), data: arguments["data"].clone() };
    let mut mistakes = validate::mistakes(&surface);
    if mistakes.is_empty() {
        mistakes = leaks(&surface, media);
    }
    if mistakes.is_empty() {
        return Ok(surface);
    }
    Err(format!("Nothing was drawn. Correct this and call the tool again:\n- {}", mistakes.join("\n- ")))
}

/// The ways in which the surface could make the browser call an address that is not allowed.
fn leaks(surface: &Surface, media: &MediaPolicy) -> Vec<String> {
    let Some(shown) = instances(surface) else { return vec!["the surface repeats too many components".into()] };
    let editable = Editable::of(&shown);
    let leak = |instance: &Instance<'_>| {
        let component = instance.component;
        let stored = |value: &Value| match instance.bound(value) {
            Some(pointer) => surface.data.pointer(&pointer).cloned().unwrap_or_default(),
            None => value.clone(),
        };
        // An input that writes to a URL lets its options or the user's typing choose the address.
        let is_allowed = |url: &Value| {
            !instance.bound(url).is_some_and(|pointer| editable.covers(&pointer))
                && stored(url).as_str().is_some_and(|url| media.allows(url))
        };
        let call = component["action"].get("functionCall");
        let mut urls = component.get("url").into_iter().chain(call.map(|call| &call["args"]["url"]));
        let text = stored(&component["text"]);
        let reason = if calls_functions(component) {
            "use a literal or a {path} in place of the function call".into()
        } else if call.is_some_and(|call| call["call"] != "openUrl") || !urls.all(is_allowed) {
            format!("that URL is not allowed. {}", media.describe())
        } else if text.is_array() || text.is_object() && component["text"].get("call").is_none() {
            "`text` must be bound to a string, not to a list or an object".into()
        } else if holds_image(&text) || holds_image(&component["options"]) {
            format!("Markdown images do not show. Use an Image. {}", media.describe())
        } else {
            return None;
        };
        Some(format!("`{:.80}`: {reason}", component["id"].as_str().unwrap_or_default()))
    };
    shown.iter().filter_map(leak).take(MAX_MISTAKES).collect()
}

/// A function can assemble an address or a Markdown image from harmless pieces, or open a page.
fn calls_functions(component: &Value) -> bool {
    let is_unsafe = |name: &str, value: &Value| match name {
        "checks" => has_call(value, &|function| function == "openUrl"),
        "action" => has_call(&value["event"], &|_| true) || has_call(&value["functionCall"]["args"], &|_| true),
        _ => has_call(value, &|function| function != "formatNumber"),
    };
    component.as_object().into_iter().flatten().any(|(name, value)| is_unsafe(name, value))
}

fn has_call(value: &Value, matches: &dyn Fn(&str) -> bool) -> bool {
    // A template can call any other function.
    any_within(value, &|part| part["call"].as_str().is_some_and(|name| name == "formatString" || matches(name)))
}

fn holds_image(value: &Value) -> bool {
    any_within(value, &|part| part.as_str().is_some_and(|text| defuse(text) != text))
}

fn any_within(value: &Value, test: &dyn Fn(&Value) -> bool) -> bool {
    test(value)
        || match value {
            Value::Array(items) => items.iter().any(|item| any_within(item, test)),
            Value::Object(fields) => fields.values().any(|field| any_within(field, test)),
            _ => false,
        }
}
