//! The binary encoding, in either byte order.

use std::cell::RefCell;

use byteorder::{BigEndian, ByteOrder, LittleEndian};
use flate2::{Decompress, FlushDecompress, Status};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::parallel::Parallel;

use super::{MAX_DEPTH, Number, Record, Stored, Value};
use crate::import::fbx::{damaged, require_supported, truncated};
use crate::import::limits::{Budget, LimitKind};

const MAGIC: &[u8] = b"Kaydara FBX Binary";
const BYTE_ORDER_AT: usize = 22;
const FIRST_VERSION_WITH_WIDE_OFFSETS: u32 = 7500;
/// The most that deflate can shrink anything by.
const MAX_DEFLATE_RATIO: usize = 1032;
/// Each thread keeps a buffer of up to this size to inflate into.
const KEPT_BUFFER_BYTES: usize = 1 << 20;
/// A top-level record this large has its children read in parallel.
const PARALLEL_FROM_BYTES: usize = 1 << 16;

/// How many sibling records one parallel task reads, since most are too small to be a task each.
const RECORDS_PER_RUN: usize = 64;
/// More than deflate's longest match of 258 bytes, which keeps the inflater on its fast path to the end.
const INFLATE_SPARE_BYTES: usize = 300;

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || (bytes.len() >= "Kaydara".len() && MAGIC.starts_with(bytes))
}

pub(super) fn parse<'a>(file: &'a [u8], budget: &Budget) -> Result<(u32, Vec<Record<'a>>)> {
    let Some([order, rest @ ..]) = file.get(BYTE_ORDER_AT..) else { return Err(truncated()) };
    let mut cursor = Cursor { rest, big_endian: *order != 0 };
    let version = cursor.take().map(u32::from_le_bytes).ok_or_else(truncated)?;
    require_supported(version)?;
    let mut parser = Parser {
        cursor,
        file_length: file.len(),
        wide: version >= FIRST_VERSION_WITH_WIDE_OFFSETS,
        inflated: 0,
        open: Vec::new(),
    };
    let mut records = Vec::new();
    while let Some(record) = parser.record(file.len(), 0)? {
        records.push(record);
    }
    budget.spend(LimitKind::InflatedBytes, parser.inflated.saturating_sub(file.len()))?;
    Ok((version, records))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    file_length: usize,
    wide: bool,
    /// The decoded size of all arrays so far.
    inflated: usize,
    /// The children so far of every unfinished record, so that each list is allocated once.
    open: Vec<Record<'a>>,
}

impl<'a> Parser<'a> {
    fn position(&self) -> usize {
        self.file_length - self.cursor.rest.len()
    }

    /// `None` at the terminator of a list.
    fn record(&mut self, parent_end: usize, depth: usize) -> Result<Option<Record<'a>>> {
        let start = self.position();
        let here = |error: Error| error.at(format!("byte {start}"));
        let (end, count, length, name) = self.header().ok_or_else(|| here(truncated()))?;
        if end == 0 && name.is_empty() {
            return Ok(None);
        }
        if end > parent_end && depth == 0 {
            return Err(here(truncated()));
        }
        let fits = end <= parent_end && self.position().saturating_add(length) <= end && depth < MAX_DEPTH;
        let bytes = self.cursor.bytes(length).filter(|_| fits);
        let rest = bytes.ok_or_else(|| here(damaged("a record does not fit inside its parent")))?;
        let values = Cursor { rest, ..self.cursor };
        let inflated = values.check(count).ok_or_else(|| here(damaged("a record's values cannot be decoded")))?;
        self.inflated = self.inflated.saturating_add(inflated);

        let children = match end - self.position() {
            0 => Vec::new(),
            PARALLEL_FROM_BYTES.. if depth == 0 => self.children_in_parallel(end)?,
            _ => self.children(end, depth + 1)?,
        };
        self.cursor.bytes(end.saturating_sub(self.position()));
        Ok(Some(Record { name, stored: Stored::Binary(values), children }))
    }

    fn children(&mut self, end: usize, depth: usize) -> Result<Vec<Record<'a>>> {
        let first = self.open.len();
        while self.position() < end {
            let Some(child) = self.record(end, depth)? else { break };
            self.open.push(child);
        }
        Ok(self.open.split_off(first))
    }

    /// Hops from header to header, then reads runs of records at once. Faults are left for that reading to name.
    fn children_in_parallel(&mut self, end: usize) -> Result<Vec<Record<'a>>> {
        let (mut runs, mut hops) = (vec![self.cursor], 0);
        while let Some((next, ..)) = self.header().filter(|&(next, ..)| (self.position()..end).contains(&next)) {
            self.cursor.bytes(next - self.position());
            hops += 1;
            runs.extend((hops % RECORDS_PER_RUN == 0).then_some(self.cursor));
        }
        let read = runs.iter().enumerate().par_map(|(run, &cursor)| -> Result<_> {
            let mut parser = Parser { cursor, inflated: 0, open: Vec::new(), ..*self };
            let run_end = runs.get(run + 1).map_or(end, |next| self.file_length - next.rest.len());
            Ok((parser.children(run_end, 1)?, parser.inflated))
        });
        let mut children = Vec::with_capacity(hops + 1);
        for run in read {
            let (records, inflated) = run?;
            children.extend(records);
            self.inflated = self.inflated.saturating_add(inflated);
        }
        self.cursor = runs[0];
        Ok(children)
    }

    /// The end offset, the number and length of the values, and the name.
    #[inline(always)]
    fn header(&mut self) -> Option<(usize, usize, usize, &'a [u8])> {
        let (end, count, length) = (self.offset()?, self.offset()?, self.offset()?);
        let [name_length] = self.cursor.take()?;
        let name = self.cursor.bytes(name_length.into())?;
        // Some writers leave out the end of a record that has no children.
        let end = if end == 0 && !name.is_empty() { self.position().saturating_add(length) } else { end };
        Some((end, count, length, name))
    }

    #[inline(always)]
    fn offset(&mut self) -> Option<usize> {
        if self.wide { u64::from_le_bytes(self.cursor.take()?).try_into().ok() } else { self.cursor.length() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Cursor<'a> {
    #[inline]
    fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    /// The bytes of one number, least significant first.
    #[inline]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = *self.bytes(N)?.first_chunk()?;
        if self.big_endian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn length(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(self.take()?) as usize)
    }

    /// Passes over the values, and returns the decoded size of their arrays. `None` if one is malformed.
    fn check(mut self, count: usize) -> Option<usize> {
        (0..count).try_fold(0usize, |inflated, _| match self.value()? {
            Value::Array(array) => inflated.checked_add(array.decoded_length),
            _ => Some(inflated),
        })
    }

    // Inlined, a caller that ignores a value does not pay for building it.
    #[inline(always)]
    pub(super) fn value(&mut self) -> Option<Value<'a>> {
        Some(match self.take()? {
            [b'C' | b'B' | b'Z'] => Value::Integer(u8::from_le_bytes(self.take()?).into()),
            [b'Y'] => Value::Integer(i16::from_le_bytes(self.take()?).into()),
            [b'I'] => Value::Integer(i32::from_le_bytes(self.take()?).into()),
            [b'L'] => Value::Integer(i64::from_le_bytes(self.take()?)),
            [b'F'] => Value::Real(f32::from_le_bytes(self.take()?).into()),
            [b'D'] => Value::Real(f64::from_le_bytes(self.take()?)),
            [b'S' | b'R'] => Value::Bytes(self.length().and_then(|length| self.bytes(length))?),
            [element] => Value::Array(self.array(element)?),
        })
    }

    fn array(&mut self, element: u8) -> Option<Array<'a>> {
        let element_size = match element {
            b'b' | b'c' => 1,
            b'i' | b'f' => 4,
            b'l' | b'd' => 8,
            _ => return None,
        };
        let (count, encoding, stored_length) = (self.length()?, self.length()?, self.length()?);
        let (decoded_length, stored) = (count.checked_mul(element_size)?, self.bytes(stored_length)?);
        let plausible = match encoding {
            0 => decoded_length == stored_length,
            1 => decoded_length / MAX_DEFLATE_RATIO <= stored_length,
            _ => false,
        };
        let deflated = encoding == 1 && count > 0;
        plausible.then_some(Array { stored, decoded_length, element, deflated, big_endian: self.big_endian })
    }
}

/// A handle to numbers that are still in the input.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    stored: &'a [u8],
    decoded_length: usize,
    element: u8,
    deflated: bool,
    big_endian: bool,
}

impl Array<'_> {
    pub(super) fn decode<T: Number>(self) -> Option<Vec<T>> {
        let convert = |bytes: &[u8]| match self.big_endian {
            true => self.convert::<BigEndian, T>(bytes),
            false => self.convert::<LittleEndian, T>(bytes),
        };
        if self.deflated { self.inflate(convert) } else { self.stored.get(..self.decoded_length).map(convert) }
    }

    fn inflate<T>(self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        thread_local! {
            // A take has thousands of small arrays, and a new inflater or fresh memory costs more than one of them.
            static INFLATER: RefCell<(Decompress, Vec<u8>)> = RefCell::new((Decompress::new(true), Vec::new()));
        }
        INFLATER.with_borrow_mut(|(inflater, kept)| {
            let (room, mut own) = (self.decoded_length + INFLATE_SPARE_BYTES, Vec::new());
            let bytes = if room <= KEPT_BUFFER_BYTES { kept } else { &mut own };
            if bytes.capacity() < room {
                // Growing it would copy what it held.
                *bytes = Vec::new();
            }
            bytes.clear();
            bytes.reserve_exact(room);
            inflater.reset(true);
            let status = inflater.decompress_vec(self.stored, bytes, FlushDecompress::Finish).ok()?;
            (status == Status::StreamEnd && bytes.len() == self.decoded_length).then(|| read(bytes))
        })
    }

    fn convert<Order: ByteOrder, T: Number>(self, bytes: &[u8]) -> Vec<T> {
        let (fours, eights) = (bytes.as_chunks::<4>().0.iter(), bytes.as_chunks::<8>().0.iter());
        match self.element {
            b'i' => fours.map(|bytes| T::from_integer(Order::read_i32(bytes).into())).collect(),
            b'f' => fours.map(|bytes| T::from_real(Order::read_f32(bytes).into())).collect(),
            b'l' => eights.map(|bytes| T::from_integer(Order::read_i64(bytes))).collect(),
            b'd' => eights.map(|bytes| T::from_real(Order::read_f64(bytes))).collect(),
            _ => bytes.iter().map(|&byte| T::from_integer(byte.into())).collect(),
        }
    }
}
