//! Takes the place of `pixels.rs` without the `textures` feature: it reads headers, and refuses to decode.

use byteorder::{BigEndian, ByteOrder};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Image, ImageFormat};

/// How many pixels the header of a PNG or JPEG file states.
pub fn count(bytes: &[u8]) -> Option<u64> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => {
            let size = bytes.get(12..24)?.strip_prefix(b"IHDR")?;
            Some(u64::from(BigEndian::read_u32(size)) * u64::from(BigEndian::read_u32(&size[4..])))
        }
        [0xff, 0xd8, segments @ ..] => count_in_jpeg(segments),
        _ => None,
    }
}

/// Skips from marker to marker, up to the start of the frame.
fn count_in_jpeg(mut rest: &[u8]) -> Option<u64> {
    loop {
        rest = match rest {
            [0xff, 0xff, ..] => &rest[1..],
            [0xff, 0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf, ..] => {
                let size = rest.get(5..9)?;
                return Some(u64::from(BigEndian::read_u16(size)) * u64::from(BigEndian::read_u16(&size[2..])));
            }
            [0xff, _, high, low, ..] => rest.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..)?,
            _ => return None,
        };
    }
}

pub fn to_png(_: &str, _: &[u8]) -> Result<Image> {
    Err(Error::missing_feature("it is not PNG, JPEG, WebP or KTX2, and converting TGA or BMP", "textures"))
}

pub fn has_transparency(image: &Image) -> Result<bool> {
    match image.format {
        ImageFormat::Jpeg => Ok(false),
        _ => Err(Error::missing_feature("reading its alpha channel", "textures")),
    }
}

pub fn pack_opacity(_: &str, _: Option<&Image>, _: &Image, _: bool) -> Result<Image> {
    Err(Error::missing_feature("packing it into the base colour's alpha channel", "textures"))
}

pub fn pack_metallic_roughness(_: &str, _: Option<&Image>, _: Option<&Image>, _: bool) -> Result<Image> {
    Err(Error::missing_feature("packing metalness and roughness into one image", "textures"))
}
