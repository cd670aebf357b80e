//! JSON objects that leave out what glTF does not want to see: defaults, and empty names and lists.

use serde_json::Map;
use sinew_core::model::Json;

#[derive(Default)]
pub(super) struct Object(Map<String, Json>);

impl Object {
    pub(super) fn named(name: &str, extras: &Option<Json>) -> Self {
        Self::default().with("name", name).with("extras", extras.clone())
    }

    /// Sets a field, unless its value is null or empty.
    pub(super) fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.set(key, value);
        self
    }

    pub(super) fn set(&mut self, key: &str, value: impl Into<Json>) {
        match value.into() {
            Json::Null => {}
            Json::String(text) if text.is_empty() => {}
            Json::Array(items) if items.is_empty() => {}
            Json::Object(fields) if fields.is_empty() => {}
            value => _ = self.0.insert(key.to_owned(), value),
        }
    }

    /// Sets a field, unless it has the value that a reader would assume.
    pub(super) fn unless<T: PartialEq + Into<Json>>(self, key: &str, value: T, default: T) -> Self {
        if value == default { self } else { self.with(key, value) }
    }

    /// Adds a field to `extras`, unless it is empty or the user's own data there is not an object.
    pub(super) fn with_extra(mut self, key: &str, value: impl Into<Json>) -> Self {
        let Self(field) = Self::default().with(key, value);
        if !field.is_empty()
            && let Json::Object(extras) = self.0.entry("extras").or_insert_with(|| Map::new().into())
        {
            extras.extend(field);
        }
        self
    }
}

impl From<Object> for Map<String, Json> {
    fn from(object: Object) -> Self {
        object.0
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        Self::Object(object.0)
    }
}
