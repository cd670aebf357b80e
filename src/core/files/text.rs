//! Text files as editors save them.

use std::borrow::Cow;

/// Drops a byte-order mark, and converts UTF-16 to UTF-8. Other bytes stay as they are, valid or not.
pub fn as_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (units, unit_of): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xef, 0xbb, 0xbf, text @ ..] => return text.into(),
        [0xff, 0xfe, units @ ..] => (units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => (units, u16::from_be_bytes),
        [1..0x80, 0, 1..0x80, 0, ..] => (bytes, u16::from_le_bytes),
        [0, 1..0x80, 0, 1..0x80, ..] => (bytes, u16::from_be_bytes),
        _ => return bytes.into(),
    };
    let characters = char::decode_utf16(units.as_chunks().0.iter().copied().map(unit_of));
    characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect::<String>().into_bytes().into()
}
