//! Writes a record tree as ASCII or binary FBX.

use std::io::Write;

use base64::Engine;

#[derive(Clone, Debug)]
pub enum Value {
    Integer(i64),
    Real(f64),
    Letter(u8),
    Text(String),
    /// A class and a name.
    Name(&'static str, String),
    Raw(Vec<u8>),
    Integers(Vec<i32>),
    Longs(Vec<i64>),
    Reals(Vec<f64>),
    /// Written as bit patterns in ASCII, as key attributes are.
    Bits(Vec<f32>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub name: &'static str,
    pub values: Vec<Value>,
    pub children: Vec<Record>,
}

pub fn field(name: &'static str, value: impl Into<Value>) -> Record {
    Record { name, values: vec![value.into()], children: Vec::new() }
}

pub fn block(name: &'static str, values: impl Into<Vec<Value>>, children: impl Into<Vec<Record>>) -> Record {
    Record { name, values: values.into(), children: children.into() }
}

pub fn ascii(records: &[Record], version: u32) -> Vec<u8> {
    let body: String = records.iter().map(record_text).collect();
    format!("; FBX {}.{}.0 project file\n{body}", version / 1000, version / 100 % 10).into_bytes()
}

fn record_text(record: &Record) -> String {
    let values = record.values.iter().map(value_text).collect::<Vec<_>>().join(", ");
    let children: String = record.children.iter().map(record_text).collect();
    let is_leaf = children.is_empty() && !values.is_empty();
    if is_leaf {
        format!("{}: {values}\n", record.name)
    } else {
        format!("{}: {values} {{\n{children}}}\n", record.name)
    }
}

fn value_text(value: &Value) -> String {
    fn array<T: ToString>(numbers: impl ExactSizeIterator<Item = T>) -> String {
        format!("*{} {{\na: {}\n}}", numbers.len(), numbers.map(|n| n.to_string()).collect::<Vec<_>>().join(","))
    }
    match value {
        Value::Integer(integer) => integer.to_string(),
        Value::Real(real) => real.to_string(),
        Value::Letter(letter) => char::from(*letter).to_string(),
        Value::Text(text) => format!("\"{}\"", text.replace('"', "&quot;")),
        Value::Name(class, name) => value_text(&Value::Text(format!("{class}::{name}"))),
        Value::Raw(bytes) => format!(", \"{}\"", base64::prelude::BASE64_STANDARD.encode(bytes)),
        Value::Integers(numbers) => array(numbers.iter()),
        Value::Longs(numbers) => array(numbers.iter()),
        Value::Reals(numbers) => array(numbers.iter()),
        Value::Bits(numbers) => array(numbers.iter().map(|number| number.to_bits() as i32)),
    }
}

#[derive(Clone, Copy)]
pub struct Binary {
    pub version: u32,
    pub big_endian: bool,
    pub deflated: bool,
}

impl Binary {
    pub const PLAIN: Self = Self { version: 7400, big_endian: false, deflated: false };

    pub fn write(self, records: &[Record]) -> Vec<u8> {
        let mut out =
            [b"Kaydara FBX Binary  \0\x1a", &[self.big_endian.into()][..], &self.word(self.version as usize)].concat();
        self.list(records, &mut out);
        out
    }

    fn ordered<const N: usize>(self, mut little_endian: [u8; N]) -> Vec<u8> {
        if self.big_endian {
            little_endian.reverse();
        }
        little_endian.to_vec()
    }

    fn word(self, number: usize) -> Vec<u8> {
        self.ordered((number as u32).to_le_bytes())
    }

    fn offset(self, number: usize) -> Vec<u8> {
        if self.version >= 7500 { self.ordered((number as u64).to_le_bytes()) } else { self.word(number) }
    }

    fn list(self, records: &[Record], out: &mut Vec<u8>) {
        for record in records {
            let (start, values) = (out.len(), record.values.iter().flat_map(|v| self.value(v)).collect::<Vec<_>>());
            out.extend([0, record.values.len(), values.len()].into_iter().flat_map(|number| self.offset(number)));
            out.extend([&[record.name.len() as u8], record.name.as_bytes(), &values].concat());
            if !record.children.is_empty() {
                self.list(&record.children, out);
            }
            let end = self.offset(out.len());
            out[start..][..end.len()].copy_from_slice(&end);
        }
        out.extend(self.offset(0).repeat(3).into_iter().chain([0]));
    }

    fn value(self, value: &Value) -> Vec<u8> {
        let counted = |bytes: &[u8]| [&self.word(bytes.len()), bytes].concat();
        let (code, payload) = match value {
            Value::Integer(integer) => (b'L', self.ordered(integer.to_le_bytes())),
            Value::Real(real) => (b'D', self.ordered(real.to_le_bytes())),
            Value::Letter(letter) => (b'C', vec![*letter]),
            Value::Text(text) => (b'S', counted(text.as_bytes())),
            Value::Name(class, name) => (b'S', counted(format!("{name}\0\x01{class}").as_bytes())),
            Value::Raw(bytes) => (b'R', counted(bytes)),
            Value::Integers(numbers) => (b'i', self.array(numbers, i32::to_le_bytes)),
            Value::Longs(numbers) => (b'l', self.array(numbers, i64::to_le_bytes)),
            Value::Reals(numbers) => (b'd', self.array(numbers, f64::to_le_bytes)),
            Value::Bits(numbers) => (b'f', self.array(numbers, f32::to_le_bytes)),
        };
        [vec![code], payload].concat()
    }

    fn array<T: Copy, const N: usize>(self, numbers: &[T], bytes_of: fn(T) -> [u8; N]) -> Vec<u8> {
        let mut stored: Vec<_> = numbers.iter().flat_map(|&number| self.ordered(bytes_of(number))).collect();
        if self.deflated {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(&stored).unwrap();
            stored = encoder.finish().unwrap();
        }
        [self.word(numbers.len()), self.word(self.deflated.into()), self.word(stored.len()), stored].concat()
    }
}
