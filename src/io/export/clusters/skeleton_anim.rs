//! The `.skeleton_anim` file.

use sinew_core::diagnostic::{Result, Setting};
use sinew_core::help;

use super::bake::{Subject, Take};
use super::fitting;

pub(super) fn whole_rate(frame_rate: f64) -> f64 {
    frame_rate.round().max(1.0)
}

pub(super) fn file(subject: &Subject, take: &Take) -> Result<Vec<u8>> {
    let write = || -> Result<_> {
        let mut bytes = b"skeleton_anim".to_vec();
        push_string(&mut bytes, &take.name)?;
        let counts = [
            (take.frames.len(), "frames"),
            (take.frame_rate as usize, "frames a second"),
            (subject.bones.len(), "bones"),
        ];
        for (count, what) in counts {
            bytes.extend(
                fitting(count, u16::MAX, what, help!["shorten it with ", Setting::TRIM, " or ", Setting::RESAMPLE])?
                    .to_le_bytes(),
            );
        }
        subject.bones.iter().try_for_each(|bone| push_string(&mut bytes, bone))?;
        bytes.extend(take.frames.iter().flatten().flat_map(|matrix| matrix.to_cols_array()).flat_map(f32::to_le_bytes));
        Ok(bytes)
    };
    write().map_err(|error| error.at(format!("clip `{}`", take.name)))
}

fn push_string(bytes: &mut Vec<u8>, text: &str) -> Result<()> {
    bytes.extend(fitting(text.len(), u16::MAX, "bytes of a name", "shorten the name")?.to_le_bytes());
    bytes.extend(text.as_bytes());
    Ok(())
}
