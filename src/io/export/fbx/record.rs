//! The tree of named records that an FBX file is.

use fbxcel::low::v7400::AttributeValue;
use glam::DVec3;

pub(super) struct Record {
    pub(super) name: &'static str,
    pub(super) values: Vec<AttributeValue>,
    pub(super) children: Vec<Record>,
}

impl Record {
    pub(super) fn new(name: &'static str) -> Self {
        Self { name, values: Vec::new(), children: Vec::new() }
    }

    pub(super) fn value(mut self, value: impl Into<AttributeValue>) -> Self {
        self.values.push(value.into());
        self
    }

    pub(super) fn children(mut self, children: impl IntoIterator<Item = Record>) -> Self {
        self.children.extend(children);
        self
    }

    /// Adds a child that holds one value.
    pub(super) fn field(self, name: &'static str, value: impl Into<AttributeValue>) -> Self {
        self.children([Record::new(name).value(value)])
    }

    pub(super) fn properties(self, properties: impl IntoIterator<Item = Record>) -> Self {
        self.children([Record::new("Properties70").children(properties)])
    }

    /// Adds x, y and z as three values.
    pub(super) fn vector(self, vector: DVec3) -> Self {
        self.value(vector.x).value(vector.y).value(vector.z)
    }

    /// Takes over the children of `body`.
    pub(super) fn with_body(self, body: Record) -> Self {
        self.children(body.children)
    }
}

/// An entry of a property list, still without its value.
pub(super) fn property(name: &str, kind: &str, label: &str, flags: &str) -> Record {
    Record::new("P").value(name).value(kind).value(label).value(flags)
}

pub(super) fn integer(name: &str, value: i32) -> Record {
    property(name, "int", "Integer", "").value(value)
}

pub(super) fn enumeration(name: &str, value: i32) -> Record {
    property(name, "enum", "", "").value(value)
}

pub(super) fn boolean(name: &str, on: bool) -> Record {
    property(name, "bool", "", "").value(i32::from(on))
}

pub(super) fn double(name: &str, value: f64) -> Record {
    property(name, "double", "Number", "").value(value)
}

/// A number that a take may animate.
pub(super) fn number(name: &str, value: f64) -> Record {
    property(name, "Number", "", "A").value(value)
}

pub(super) fn text(name: &str, value: &str) -> Record {
    property(name, "KString", "", "").value(without_nul(value))
}

pub(super) fn time(name: &str, ticks: i64) -> Record {
    property(name, "KTime", "Time", "").value(ticks)
}

/// A NUL would end the text early, or pass for the separator between an object's name and its class.
pub(super) fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
