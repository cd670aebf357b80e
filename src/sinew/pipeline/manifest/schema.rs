//! The manifest's JSON Schema.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::keys::{Manifest, PartEntry};
use super::layer::Layer;
use super::shorthand::FileOrTable;
use super::slot::{LAYER_KEY, Slot};

/// The JSON Schema of `sinew.toml`, with which editors complete and check its keys.
pub fn manifest_schema() -> Value {
    // Draft 7 is the one that TOML editors know.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(for_toml));
    settings.into_generator().into_root_schema_for::<Manifest>().into()
}

/// Drops "(may be repeated)" from the flags' descriptions, since a key takes a list, and drops null, which TOML lacks.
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

impl<T: JsonSchema> JsonSchema for Layer<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl<T: JsonSchema> JsonSchema for FileOrTable<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let table = json_schema!({"allOf": [generator.subschema_for::<T>()], "required": ["file"]});
        json_schema!({"anyOf": [{"type": "string"}, table]})
    }
}

impl JsonSchema for Slot {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Slot".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let part = generator.subschema_for::<FileOrTable<PartEntry>>();
        let layer = json_schema!({"type": "integer", "description": "The layer of the parts that name none."});
        json_schema!({"type": "object", "properties": {LAYER_KEY: {"anyOf": [layer, part]}}, "additionalProperties": part})
    }
}
