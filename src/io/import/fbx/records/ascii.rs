//! The text encoding: `Name: value, value { children }`, in which line ends mean nothing.

use memchr::{memchr, memchr_iter, memchr2};
use sinew_core::diagnostic::{Error, Result};

use super::{MAX_DEPTH, Number, Record, Stored, Value};
use crate::import::fbx::{damaged, require_supported, truncated};

/// For a file that states none. Any 7.x reads alike.
const ASSUMED_VERSION: u32 = 7400;

const IS_DELIMITER: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = matches!(byte as u8, 0..=b' ' | b',' | b':' | b';' | b'{' | b'}' | b'"');
        byte += 1;
    }
    table
};

pub fn is_ascii(text: &[u8]) -> bool {
    let mut list = List::new(text);
    list.skip_whitespace();
    let openings = ["FBXHeaderExtension:", "GlobalSettings:", "Definitions:", "Objects:"];
    text.trim_ascii_start().starts_with(b"; FBX") || openings.iter().any(|name| list.rest.starts_with(name.as_bytes()))
}

pub(super) fn parse(text: &[u8]) -> Result<(u32, Vec<Record<'_>>)> {
    let commented = version_in_comment(text);
    commented.map_or(Ok(()), require_supported)?;
    let mut list = List::new(text);
    let records = list.records(0).map_err(|error| {
        let line = 1 + memchr_iter(b'\n', &text[..text.len() - list.rest.len()]).count();
        error.at(format!("line {line}"))
    })?;
    let header = records.iter().find(|record| record.is("FBXHeaderExtension"));
    let stated = header.and_then(|header| header.field("FBXVersion")?.number::<i32>()?.try_into().ok());
    let version = commented.or(stated).unwrap_or(ASSUMED_VERSION);
    require_supported(version)?;
    Ok((version, records))
}

/// From `; FBX 7.5.0 project file`.
fn version_in_comment(text: &[u8]) -> Option<u32> {
    let [major, b'.', minor, b'.', ..] = *text.trim_ascii_start().strip_prefix(b"; FBX ")? else { return None };
    Some(char::from(major).to_digit(10)? * 1000 + char::from(minor).to_digit(10)? * 100)
}

/// `None` if the list holds anything but numbers.
pub(super) fn numbers<T: Number>(text: &[u8]) -> Option<Vec<T>> {
    let mut numbers = Vec::with_capacity(memchr_iter(b',', text).count() + 1);
    let mut list = List::new(text);
    while list.skip_to_value() {
        numbers.push(list.number()?.number()?);
    }
    Some(numbers)
}

/// What is left of the text.
pub struct List<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for List<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        if !self.skip_to_value() {
            return None;
        }
        if self.rest[0] == b'"' {
            return self.quoted().map(Value::Quoted);
        }
        self.number().or_else(|| Some(Value::Integer((*self.word().first()?).into())))
    }
}

impl<'a> List<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    fn advance(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn skip_whitespace(&mut self) {
        loop {
            match self.rest {
                [..=b' ', rest @ ..] => self.rest = rest,
                [b';', ..] => _ = self.advance(memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len())),
                _ => return,
            }
        }
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.skip_whitespace();
        let found = self.rest.first() == Some(&mark);
        self.advance(found.into());
        found
    }

    fn skip_to_value(&mut self) -> bool {
        while self.eat(b',') {}
        !self.rest.is_empty()
    }

    fn word(&mut self) -> &'a [u8] {
        self.advance(self.rest.iter().position(|&byte| IS_DELIMITER[usize::from(byte)]).unwrap_or(self.rest.len()))
    }

    fn quoted(&mut self) -> Option<&'a [u8]> {
        let length = memchr(b'"', &self.rest[1..])?;
        Some(&self.advance(length + 2)[1..=length])
    }

    fn ends_word_at(&self, at: usize) -> bool {
        self.rest.get(at).is_none_or(|&byte| IS_DELIMITER[usize::from(byte)])
    }

    /// Takes nothing unless the next word is a number.
    #[inline]
    fn number(&mut self) -> Option<Value<'a>> {
        // Ids and key times need all 64 bits, so integers never pass through a float.
        let negative = self.rest.first() == Some(&b'-');
        let (mut end, mut magnitude) = (usize::from(negative), 0u64);
        while let Some(digit @ b'0'..=b'9') = self.rest.get(end) {
            magnitude = magnitude.saturating_mul(10).saturating_add((digit - b'0').into());
            end += 1;
        }
        if end > usize::from(negative) && self.ends_word_at(end) && magnitude < u64::MAX {
            self.advance(end);
            return Some(Value::Integer(if negative { magnitude.wrapping_neg() } else { magnitude } as i64));
        }
        let (real, end) = fast_float2::parse_partial::<f64, _>(self.rest).ok()?;
        if self.ends_word_at(end) {
            self.advance(end);
            return Some(Value::Real(real));
        }
        // The C runtime of Windows writes `1.#INF`, `-1.#IND` and `nan(ind)`.
        matches!(self.rest[end], b'#' | b'(').then(|| {
            self.word();
            Value::Real(f64::NAN)
        })
    }

    fn token(&mut self) -> Result<&'a [u8]> {
        self.skip_whitespace();
        if self.rest.first() == Some(&b'"') { self.quoted().ok_or_else(truncated) } else { Ok(self.word()) }
    }

    fn unexpected(&self, expected: &str) -> Error {
        if self.rest.is_empty() { truncated() } else { damaged(format_args!("expected {expected}")) }
    }

    fn records(&mut self, depth: usize) -> Result<Vec<Record<'a>>> {
        if depth == MAX_DEPTH {
            return Err(damaged("records nest too deeply"));
        }
        let mut records = Vec::new();
        loop {
            self.skip_whitespace();
            if if depth == 0 { self.rest.is_empty() } else { self.eat(b'}') } {
                return Ok(records);
            }
            let name = self.token()?;
            if !self.eat(b':') {
                return Err(self.unexpected("a name and a colon"));
            }
            let is_array = self.eat(b'*');
            let text = if is_array { self.array()? } else { self.values()? };
            let children = if !is_array && self.eat(b'{') { self.records(depth + 1)? } else { Vec::new() };
            records.push(Record { name, stored: Stored::Ascii(text), children });
        }
    }

    /// Passes over values for as long as commas join them.
    fn values(&mut self) -> Result<&'a [u8]> {
        let start = self.rest;
        loop {
            let before = self.rest;
            self.token()?;
            if self.eat(b',') {
                continue;
            }
            if self.rest.first() == Some(&b':') {
                // That was the next record's name.
                self.rest = before;
            }
            return Ok(&start[..start.len() - self.rest.len()]);
        }
    }

    /// Passes over the rest of `*N { a: 1,2,3 }` without reading its numbers. N is not trusted.
    fn array(&mut self) -> Result<&'a [u8]> {
        self.word();
        if !self.eat(b'{') {
            return Err(self.unexpected("the brace that opens an array"));
        }
        if self.eat(b'a') && !self.eat(b':') {
            return Err(self.unexpected("`a:`"));
        }
        let start = self.rest;
        while !self.eat(b'}') {
            self.advance(memchr2(b'}', b';', self.rest).ok_or_else(truncated)?);
        }
        Ok(&start[..start.len() - self.rest.len() - 1])
    }
}
