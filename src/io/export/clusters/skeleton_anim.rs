//! The `.skeleton_anim` file.

use sinew_core::diagnostic::{Result, Setting};
use sinew_core::help;

use super::bake::{BakedClip, SkinnedMesh};
use super::checked_count;

pub(super) fn whole_rate(frame_rate: f64) -> f64 {
    frame_rate.round().max(1.0)
}

pub(super) fn file(skinned: &SkinnedMesh, baked: &BakedClip) -> Result<Vec<u8>> {
    let write = || -> Result<_> {
        let mut bytes = b"skeleton_anim".to_vec();
        push_string(&mut bytes, &baked.name)?;
        let counts = [
            (baked.frames.len(), "frames"),
            (baked.frame_rate as usize, "frames a second"),
            (skinned.bones.len(), "bones"),
        ];
        for (count, what) in counts {
            bytes.extend(
                checked_count(
                    count,
                    u16::MAX,
                    what,
                    help!["shorten it with ", Setting::TRIM, " or ", Setting::RESAMPLE],
                )?
                .to_le_bytes(),
            );
        }
        skinned.bones.iter().try_for_each(|bone| push_string(&mut bytes, bone))?;
        bytes
            .extend(baked.frames.iter().flatten().flat_map(|matrix| matrix.to_cols_array()).flat_map(f32::to_le_bytes));
        Ok(bytes)
    };
    write().map_err(|error| error.at(format!("clip `{}`", baked.name)))
}

fn push_string(bytes: &mut Vec<u8>, text: &str) -> Result<()> {
    bytes.extend(checked_count(text.len(), u16::MAX, "bytes of a name", "shorten the name")?.to_le_bytes());
    bytes.extend(text.as_bytes());
    Ok(())
}
