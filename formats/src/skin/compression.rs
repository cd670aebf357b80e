//! Compresses a stream without loss: one of a few filters, and then DEFLATE.

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;

use crate::bytes::{Reader, Writer};
use crate::error::{Error, Result};

/// Higher levels take several times as long, for under 1%.
const DEFLATE_LEVEL: u8 = 6;

/// How the bytes are rearranged.
#[derive(Clone, Copy, PartialEq)]
enum Filter {
    /// Not at all, which suits a flat-shaded mesh's repeated vertices.
    None,
    /// The first byte of every element, then the second, and so on.
    Planes,
    /// The same, of each number's difference from that of the element before.
    Differences,
    /// Of the element three before, which among indices is the same corner of the last triangle.
    TriangleDifferences,
}

impl Filter {
    const ALL: [Self; 4] = [Self::None, Self::Planes, Self::Differences, Self::TriangleDifferences];

    /// How many elements back the one is that a difference is from.
    fn distance(self) -> Option<usize> {
        [None, None, Some(1), Some(3)][self as usize]
    }
}

/// The shape of a stream. Its numbers are held as signed integers, whatever they stand for.
#[derive(Clone, Copy)]
struct Shape {
    number_bytes: usize,
    components: usize,
    numbers: usize,
}

impl Shape {
    /// Keeps a number's own bits, with their sign.
    fn wrapped(self, number: i32) -> i32 {
        let spare = 32 - 8 * self.number_bytes;
        number << spare >> spare
    }

    /// Where one byte of a number goes.
    fn place(self, filter: Filter, number: usize, byte: usize) -> usize {
        let (element, component) = (number / self.components, number % self.components);
        match filter {
            Filter::None => number * self.number_bytes + byte,
            _ => (component * self.number_bytes + byte) * (self.numbers / self.components) + element,
        }
    }

    fn numbers_of(self, filter: Filter, bytes: &[u8]) -> Vec<i32> {
        let mut numbers = Vec::with_capacity(self.numbers);
        for at in 0..self.numbers {
            let bits =
                (0..self.number_bytes).rfold(0, |all, byte| all << 8 | u32::from(bytes[self.place(filter, at, byte)]));
            numbers.push(self.wrapped(match filter.distance() {
                None => bits as i32,
                Some(distance) => {
                    self.earlier(&numbers, at, distance).wrapping_add((bits >> 1) as i32 ^ -((bits & 1) as i32))
                }
            }));
        }
        numbers
    }

    fn bytes_of(self, filter: Filter, numbers: &[i32]) -> Vec<u8> {
        let mut bytes = vec![0; self.numbers * self.number_bytes];
        for (at, &number) in numbers.iter().enumerate() {
            let bits = filter.distance().map_or(number, |distance| {
                let difference = self.wrapped(number.wrapping_sub(self.earlier(numbers, at, distance)));
                difference << 1 ^ difference >> 31
            });
            (0..self.number_bytes).for_each(|byte| bytes[self.place(filter, at, byte)] = (bits >> (8 * byte)) as u8);
        }
        bytes
    }

    fn earlier(self, numbers: &[i32], at: usize, distance: usize) -> i32 {
        at.checked_sub(distance * self.components).map_or(0, |earlier| numbers[earlier])
    }
}

/// `length` is a whole number of elements.
pub(super) fn read(reader: &mut Reader, number_bytes: usize, components: usize, length: usize) -> Result<Vec<u8>> {
    let shape = Shape { number_bytes, components, numbers: length / number_bytes };
    let (filter, factor) = (reader.choice(&Filter::ALL)?, reader.count()? as i32);
    let inflated = decompress_to_vec_with_limit(reader.buffer()?, length).ok().filter(|it| it.len() == length);
    let mut numbers = shape.numbers_of(filter, &inflated.ok_or(Error::Malformed("a stream cannot be inflated"))?);
    numbers.iter_mut().for_each(|number| *number = number.wrapping_mul(factor));
    Ok(shape.bytes_of(Filter::None, &numbers))
}

/// With the filter that does best.
pub(super) fn write<'w>(out: &'w mut Writer, number_bytes: usize, components: usize, bytes: &[u8]) -> &'w mut Writer {
    let shape = Shape { number_bytes, components, numbers: bytes.len() / number_bytes };
    let mut numbers = shape.numbers_of(Filter::None, bytes);
    let factor = numbers.iter().map(|number| number.unsigned_abs()).fold(0, common_divisor).max(1);
    numbers.iter_mut().for_each(|number| *number = (i64::from(*number) / i64::from(factor)) as i32);
    let tried = Filter::ALL.map(|filter| (filter, compress_to_vec(&shape.bytes_of(filter, &numbers), DEFLATE_LEVEL)));
    let (filter, deflated) = tried.iter().fold(&tried[0], |best, it| if it.1.len() < best.1.len() { it } else { best });
    out.u8(*filter as u8).count(factor as usize).buffer(deflated)
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
