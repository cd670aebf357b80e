//! The tree of named records that an FBX file is, and its binary encoding.

use std::io::Cursor;

use fbxcel::low::FbxVersion;
use fbxcel::low::v7400::{ArrayAttributeEncoding, AttributeValue};
use fbxcel::writer::v7400::binary::{self, FbxFooter, Writer};
use glam::DVec3;
use sinew_core::diagnostic::{Error, Result};

// The Autodesk SDK refuses a file unless these three agree, by a rule that is not published.
pub(super) const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
pub(super) const FILE_ID: [u8; 16] = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1_u128.to_be_bytes();
const FOOTER_ID: [u8; 16] = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e_u128.to_be_bytes();

/// What follows the footer's padding.
const FOOTER_TAIL_BYTES: usize = 144;
/// Shorter arrays would grow if they were compressed.
const MIN_COMPRESSED_ELEMENTS: usize = 32;

pub(super) struct Record {
    pub(super) name: &'static str,
    values: Vec<AttributeValue>,
    children: Vec<Record>,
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

pub(super) fn to_bytes(records: &[Record]) -> Result<Vec<u8>> {
    let mut bytes = write_file(records).map_err(|cause| {
        Error::new("too-large-for-fbx", format!("the scene does not fit in an FBX 7.4 file: {cause}"))
            .help("the limit is 4 GiB; write fewer clips or meshes to each file")
    })?;
    // Autodesk's files pad an aligned footer by a whole 16 bytes, where `fbxcel` adds none.
    let tail = bytes.len() - FOOTER_TAIL_BYTES;
    if bytes[..tail].ends_with(&FOOTER_ID) {
        bytes.splice(tail..tail, [0; 16]);
    }
    Ok(bytes)
}

fn write_file(records: &[Record]) -> binary::Result<Vec<u8>> {
    let mut writer = Writer::new(Cursor::new(Vec::new()), FbxVersion::V7_4)?;
    records.iter().try_for_each(|record| write_record(&mut writer, record))?;
    Ok(writer.finalize(&FbxFooter { unknown1: Some(&FOOTER_ID), ..FbxFooter::default() })?.into_inner())
}

/// `fbxcel` can write a whole tree, but then compresses nothing.
fn write_record(writer: &mut Writer<Cursor<Vec<u8>>>, record: &Record) -> binary::Result<()> {
    let encoding = |length| (length >= MIN_COMPRESSED_ELEMENTS).then_some(ArrayAttributeEncoding::Zlib);
    let mut out = writer.new_node(record.name)?;
    for value in &record.values {
        match value {
            AttributeValue::Bool(value) => out.append_bool(*value),
            AttributeValue::I16(value) => out.append_i16(*value),
            AttributeValue::I32(value) => out.append_i32(*value),
            AttributeValue::I64(value) => out.append_i64(*value),
            AttributeValue::F32(value) => out.append_f32(*value),
            AttributeValue::F64(value) => out.append_f64(*value),
            AttributeValue::ArrBool(all) => out.append_arr_bool_from_iter(encoding(all.len()), all.iter().copied()),
            AttributeValue::ArrI32(all) => out.append_arr_i32_from_iter(encoding(all.len()), all.iter().copied()),
            AttributeValue::ArrI64(all) => out.append_arr_i64_from_iter(encoding(all.len()), all.iter().copied()),
            AttributeValue::ArrF32(all) => out.append_arr_f32_from_iter(encoding(all.len()), all.iter().copied()),
            AttributeValue::ArrF64(all) => out.append_arr_f64_from_iter(encoding(all.len()), all.iter().copied()),
            AttributeValue::Binary(bytes) => out.append_binary_direct(bytes),
            AttributeValue::String(text) => out.append_string_direct(text),
        }?;
    }
    record.children.iter().try_for_each(|child| write_record(writer, child))?;
    writer.close_node()
}
