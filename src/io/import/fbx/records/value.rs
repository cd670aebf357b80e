//! One value of a record, read through accessors that coerce, because writers disagree on types.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::binary::Array;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// Also a single letter, by its code.
    Integer(i64),
    Real(f64),
    /// Text or raw data from a binary file.
    Bytes(&'a [u8]),
    /// What stood between quotes in an ASCII file.
    Quoted(&'a [u8]),
    Array(Array<'a>),
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Bytes(text.as_bytes())
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub fn number<T: Number>(self) -> Option<T> {
        match self {
            Self::Integer(integer) => Some(T::from_integer(integer)),
            Self::Real(real) => Some(T::from_real(real)),
            _ => None,
        }
    }

    pub fn letter(self) -> Option<u8> {
        match self {
            Self::Integer(code) => u8::try_from(code).ok(),
            _ => self.bytes().first().copied(),
        }
    }

    /// Text as it is stored; empty for a number.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Bytes(bytes) | Self::Quoted(bytes) => bytes,
            _ => &[],
        }
    }

    pub fn text(self) -> Cow<'a, str> {
        let text = crate::import::encoding::escaped(self.bytes());
        if matches!(self, Self::Quoted(_)) && text.contains('&') {
            return text.replace("&quot;", "\"").replace("&cr;", "\r").replace("&lf;", "\n").into();
        }
        text
    }

    /// An object's name without its class, which follows it in binary files and leads it in ASCII.
    pub fn object_name(self) -> Self {
        let split = |bytes: &[u8], separator: &[u8]| bytes.windows(2).position(|pair| pair == separator);
        match self {
            Self::Bytes(bytes) => Self::Bytes(split(bytes, b"\0\x01").map_or(bytes, |at| &bytes[..at])),
            Self::Quoted(bytes) => Self::Quoted(split(bytes, b"::").map_or(bytes, |at| &bytes[at + 2..])),
            other => other,
        }
    }

    /// A piece of an embedded file.
    pub fn content(self) -> Option<Cow<'a, [u8]>> {
        let Self::Quoted(text) = self else { return Some(self.bytes().into()) };
        let padding = text.iter().rev().take_while(|&&letter| letter == b'=').count();
        STANDARD_NO_PAD.decode(&text[..text.len() - padding]).ok().map(Cow::Owned)
    }
}

/// A type that any stored number can be read as. Integers saturate.
pub trait Number: Copy {
    fn from_integer(integer: i64) -> Self;
    fn from_real(real: f64) -> Self;
}

macro_rules! number {
    ($($type:ty, $from_integer:expr;)*) => {$(
        impl Number for $type {
            fn from_integer(integer: i64) -> Self {
                $from_integer(integer)
            }

            fn from_real(real: f64) -> Self {
                real as Self
            }
        }
    )*};
}

number! {
    f32, |integer| integer as f32;
    f64, |integer| integer as f64;
    i32, |integer: i64| integer.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    i64, std::convert::identity;
}
