//! How a pipeline presents itself as a tool.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

use crate::ToolDescription;

/// What `#[helix::pipeline(tool = Arguments)]` tells a model: the type's doc comment, and its schema.
///
/// ```
/// /// Finds an order.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Lookup {
///     /// As printed on the receipt.
///     number: u32,
/// }
///
/// #[helix::pipeline(tool = Lookup)]
/// async fn run(exchange: helix::Exchange, out: &helix::Output) -> helix::Result<()> {
///     let Lookup { number } = exchange.json()?;
///     out.json(&helix::json!({ "number": number, "status": "shipped" })).await
/// }
///
/// assert_eq!(helix::describe::<Lookup>().description, "Finds an order.");
/// ```
pub fn describe<Arguments: JsonSchema>() -> ToolDescription {
    // Several providers refuse `$schema` and `$ref`.
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<Arguments>();
    schema.remove("title");
    let description = schema.remove("description");
    ToolDescription {
        description: description.as_ref().and_then(|text| text.as_str()).unwrap_or_default().to_owned(),
        parameters: schema.as_value().to_string(),
    }
}
