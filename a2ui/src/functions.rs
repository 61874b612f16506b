//! The basic catalog's functions, which run in the renderer. A2UI v0.8 has none.

use std::marker::PhantomData;

use serde_json::{Value, json};

use crate::{Call, Dynamic};

fn call<T>(name: &str, return_type: &str, mut args: Value) -> Call<T> {
    if let Value::Object(args) = &mut args {
        args.retain(|_, value| !value.is_null());
    }
    Call(json!({"call": name, "args": args, "returnType": return_type}), PhantomData)
}

/// Whether the value is filled in.
pub fn required(value: impl Into<Value>) -> Call<bool> {
    call("required", "boolean", json!({"value": value.into()}))
}

/// Whether the text matches a JavaScript regular expression.
pub fn regex(value: impl Into<Dynamic<String>>, pattern: &str) -> Call<bool> {
    call("regex", "boolean", json!({"value": value.into().0, "pattern": pattern}))
}

/// Whether the text's length is within the limits.
pub fn length(value: impl Into<Dynamic<String>>, min: u32, max: Option<u32>) -> Call<bool> {
    call("length", "boolean", json!({"value": value.into().0, "min": min, "max": max}))
}

/// Whether the number is within the limits. Give at least one.
pub fn numeric(value: impl Into<Dynamic<f64>>, min: Option<f64>, max: Option<f64>) -> Call<bool> {
    call("numeric", "boolean", json!({"value": value.into().0, "min": min, "max": max}))
}

/// Whether the text is an e-mail address.
pub fn email(value: impl Into<Dynamic<String>>) -> Call<bool> {
    call("email", "boolean", json!({"value": value.into().0}))
}

/// Fills in each `${/path}`. The template is code, so users' text belongs in the data model.
pub fn format_string(template: &'static str) -> Call<String> {
    call("formatString", "string", json!({"value": template}))
}

/// In the user's locale.
pub fn format_number(value: impl Into<Dynamic<f64>>, decimals: Option<u8>) -> Call<String> {
    call("formatNumber", "string", json!({"value": value.into().0, "decimals": decimals}))
}

/// `currency` is an ISO 4217 code, such as `EUR`.
pub fn format_currency(value: impl Into<Dynamic<f64>>, currency: impl Into<Dynamic<String>>) -> Call<String> {
    call("formatCurrency", "string", json!({"value": value.into().0, "currency": currency.into().0}))
}

/// `format` is a Unicode date pattern, such as `d MMM yyyy`.
pub fn format_date(value: impl Into<Dynamic<String>>, format: &str) -> Call<String> {
    call("formatDate", "string", json!({"value": value.into().0, "format": format}))
}

/// The word for a count. `forms` pairs `zero`, `one`, `two`, `few` or `many` with its word.
pub fn pluralize(count: impl Into<Dynamic<f64>>, forms: &[(&str, &str)], other: &str) -> Call<String> {
    let mut args = json!({"value": count.into().0, "other": other});
    for &(category, word) in forms {
        args[category] = word.into();
    }
    call("pluralize", "string", args)
}

/// For a button that opens a page.
pub fn open_url(url: &str) -> Call<()> {
    call("openUrl", "void", json!({"url": url}))
}

pub fn and(left: impl Into<Dynamic<bool>>, right: impl Into<Dynamic<bool>>) -> Call<bool> {
    call("and", "boolean", json!({"values": [left.into().0, right.into().0]}))
}

pub fn or(left: impl Into<Dynamic<bool>>, right: impl Into<Dynamic<bool>>) -> Call<bool> {
    call("or", "boolean", json!({"values": [left.into().0, right.into().0]}))
}

pub fn not(value: impl Into<Dynamic<bool>>) -> Call<bool> {
    call("not", "boolean", json!({"value": value.into().0}))
}
