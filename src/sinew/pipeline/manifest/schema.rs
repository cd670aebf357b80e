//! The manifest's JSON Schema.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::keys::Manifest;

/// The JSON Schema of `sinew.toml`, with which editors complete and check its keys.
pub fn manifest_schema() -> Value {
    // Draft 7 is the one that TOML editors know.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(for_toml));
    settings.into_generator().into_root_schema_for::<Manifest>().into()
}

/// What a flag says by being repeated, a key says with a list. And TOML has no null: an optional key is left out.
fn for_toml(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace(" (may be repeated)", "");
    }
    keywords.retain(|_, value| !value.is_null());
    if let Some(types) = keywords.get_mut("type")
        && let Some([only, null]) = types.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *types = only.clone();
    }
    if let Some(choices) = keywords.get_mut("anyOf").and_then(Value::as_array_mut) {
        choices.retain(|choice| choice["type"] != "null");
    }
}
