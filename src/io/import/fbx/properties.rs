//! An object's named properties.

use std::borrow::Cow;

use glam::DVec3;
use serde_json::json;
use sinew_core::model::Json;

use super::records::{Record, Value};

/// Bookkeeping that modelling programs flag as user data.
const INTERNAL_PROPERTIES: [&str; 5] =
    ["currentUVSet", "lockInfluenceWeights", "filmboxTypeID", "MaxHandle", "mr displacement"];

#[derive(Clone, Copy)]
pub(super) struct Property<'a> {
    name: &'a [u8],
    record: &'a Record<'a>,
}

impl<'a> Property<'a> {
    /// Version 6100 has no label between the type and the flags.
    fn flags_at(self) -> usize {
        if self.record.is("P") { 3 } else { 2 }
    }

    pub fn values(self) -> impl Iterator<Item = Value<'a>> {
        let mut values = self.record.values();
        (0..=self.flags_at()).for_each(|_| _ = values.next());
        values
    }

    pub fn is_user_defined(self) -> bool {
        self.record.values().nth(self.flags_at()).is_some_and(|flags| flags.bytes().contains(&b'U'))
            && !INTERNAL_PROPERTIES.iter().any(|name| self.name.starts_with(name.as_bytes()))
    }

    pub fn is_vector(self) -> bool {
        let kind = self.record.values().nth(1).map_or(&[][..], Value::bytes);
        kind.starts_with(b"Vector") || kind.starts_with(b"Color")
    }

    fn to_json(self) -> Option<Json> {
        let kind = self.record.values().nth(1)?.text().to_lowercase();
        let first = self.values().next()?;
        let numbers = self.values().map_while(Value::number::<f64>);
        Some(match kind.as_str() {
            _ if first.number::<f64>().is_none() => json!(first.text()),
            "bool" => json!(first.number::<i64>()? != 0),
            "int" | "integer" | "short" | "enum" | "ulonglong" | "ktime" => json!(first.number::<i64>()?),
            _ if self.is_vector() => numbers.collect(),
            // Further numbers are the limits of a slider.
            _ => json!(first.number::<f64>()?),
        })
    }
}

pub(super) struct PropertyList<'a>(Vec<Property<'a>>);

impl<'a> PropertyList<'a> {
    pub fn of(owner: &'a Record<'a>) -> Self {
        let list = owner.child("Properties70").or_else(|| owner.child("Properties60"));
        let records = list.map_or(&[][..], |list| &list.children).iter();
        Self(records.map(|record| Property { name: record.value().map_or(&[], Value::bytes), record }).collect())
    }

    pub fn get(&self, name: &str) -> Option<Property<'a>> {
        // Many names are of one length, but few of those end alike.
        let name = name.as_bytes();
        let may_match = |property: &&Property| property.name.len() == name.len() && property.name.last() == name.last();
        self.0.iter().rev().filter(may_match).find(|property| property.name == name).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Numbers that are not finite count as absent.
pub(super) struct Properties<'a> {
    pub own: PropertyList<'a>,
    template: Option<&'a PropertyList<'a>>,
}

impl<'a> Properties<'a> {
    pub fn new(owner: &'a Record<'a>, template: Option<&'a PropertyList<'a>>) -> Self {
        Self { own: PropertyList::of(owner), template }
    }

    pub fn get(&self, name: &str) -> Option<Property<'a>> {
        self.own.get(name).or_else(|| self.template?.get(name))
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.values().next()?.number().filter(|number: &f64| number.is_finite())
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.get(name)?.values().next()?.number()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.integer(name).map(|flag| flag != 0)
    }

    pub fn vector(&self, name: &str) -> Option<DVec3> {
        let mut values = self.get(name)?.values();
        let mut next = || values.next()?.number();
        Some(DVec3::new(next()?, next()?, next()?)).filter(|vector| vector.is_finite())
    }

    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.values().next().map(Value::text)
    }

    /// The user's own properties as an object, if there are any.
    pub fn extras(&self) -> Option<Json> {
        let users = self.own.0.iter().filter(|property| property.is_user_defined());
        let entries = users.filter_map(|user| Some((user.record.value()?.text().into_owned(), user.to_json()?)));
        Some(entries.collect::<serde_json::Map<_, _>>()).filter(|map| !map.is_empty()).map(Json::Object)
    }
}
