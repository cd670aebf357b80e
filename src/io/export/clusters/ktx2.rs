//! The matrices as a KTX 2 texture of 32-bit RGBA: a row per frame, and three texels per bone.

use sinew_core::diagnostic::{Result, Setting};
use sinew_core::help;

use super::bake::{BakedClip, SkinnedMesh};
use super::checked_count;

const IDENTIFIER: &[u8; 12] = b"\xabKTX 20\xbb\r\n\x1a\n";
const VK_FORMAT_R32G32B32A32_SFLOAT: u32 = 109;
const TEXEL_BYTES: usize = 16;
/// The header, the index of sections and the index of one level.
const HEADER_BYTES: usize = 104;
/// What Direct3D 11, Metal and desktop Vulkan all allow.
const MAX_TEXTURE_SIDE: u16 = 16_384;
/// Names the layout and its version, for a reader that has only the texture.
const METADATA: [&[u8]; 2] = [b"KTXwriter\0sinew\0", b"sinew-clusters\x001\0"];

pub(super) fn texture(skinned: &SkinnedMesh, baked_clips: &[BakedClip]) -> Result<Vec<u8>> {
    let frames = || baked_clips.iter().flat_map(|baked| &baked.frames);
    let checked =
        |count, max, what, help| checked_count(count, max, what, help).map_err(|error| error.at(skinned.place()));
    let width =
        3 * checked(skinned.bones.len(), MAX_TEXTURE_SIDE / 3, "bones", help!["try ", Setting::REMOVE_UNUSED_JOINTS])?;
    let height = checked(
        frames().count(),
        MAX_TEXTURE_SIDE,
        "frames",
        help!["choose fewer with ", Setting::CLIP, ", ", Setting::TRIM, " or ", Setting::RESAMPLE],
    )?;

    let (descriptor, metadata) = (format_descriptor(), metadata());
    let metadata_start = HEADER_BYTES + descriptor.len();
    let texels_start = (metadata_start + metadata.len()).next_multiple_of(TEXEL_BYTES);
    let texel_bytes = usize::from(width) * usize::from(height) * TEXEL_BYTES;

    let mut bytes = IDENTIFIER.to_vec();
    // Then no depth, no layers, one face, one level and no supercompression.
    let header = [VK_FORMAT_R32G32B32A32_SFLOAT, 4, width.into(), height.into(), 0, 0, 1, 1, 0];
    let sections = [HEADER_BYTES, descriptor.len(), metadata_start, metadata.len()].map(|number| number as u32);
    bytes.extend(header.into_iter().chain(sections).flat_map(u32::to_le_bytes));
    bytes.extend([0, 0, texels_start, texel_bytes, texel_bytes].into_iter().flat_map(|n| (n as u64).to_le_bytes()));
    bytes.extend(descriptor.into_iter().chain(metadata));
    bytes.resize(texels_start, 0);
    let rows = frames().flatten().flat_map(|matrix| [0, 1, 2].map(|row| matrix.row(row)));
    bytes.extend(rows.flat_map(|row| row.to_array()).flat_map(f32::to_le_bytes));
    Ok(bytes)
}

/// One basic block of the Khronos Data Format: linear RGBA in four signed floats.
fn format_descriptor() -> Vec<u8> {
    const BLOCK_BYTES: u32 = 24 + 4 * 16;
    const SIGNED_FLOAT: u32 = 0xc0;
    let (version, colour_model) = (2, u32::from_le_bytes([1, 1, 1, 0]));
    let block = [BLOCK_BYTES + 4, 0, version | (BLOCK_BYTES << 16), colour_model, 0, TEXEL_BYTES as u32, 0];
    let samples = [(0, 0), (32, 1), (64, 2), (96, 15)].map(|(first_bit, channel)| {
        [first_bit | (31 << 16) | ((SIGNED_FLOAT | channel) << 24), 0, (-1.0_f32).to_bits(), 1.0_f32.to_bits()]
    });
    block.iter().chain(samples.as_flattened()).flat_map(|word| word.to_le_bytes()).collect()
}

fn metadata() -> Vec<u8> {
    let mut bytes = Vec::new();
    for entry in METADATA {
        bytes.extend((entry.len() as u32).to_le_bytes().iter().chain(entry));
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}
