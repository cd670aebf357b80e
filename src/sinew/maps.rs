//! Reads the bone maps that options name, since no pass opens a file.

use std::path::Path;

use sinew_anim::retarget::RetargetOptions;
use sinew_core::diagnostic::Result;
use sinew_dress::fitting::FitOptions;
use sinew_rig::matching::BoneMap;

pub(crate) fn load_for_retargeting(options: &RetargetOptions) -> Result<RetargetOptions> {
    let mut loaded = options.clone();
    load(options.map.as_deref(), &mut loaded.bone_map)?;
    Ok(loaded)
}

pub(crate) fn load_for_fitting(options: &FitOptions) -> Result<FitOptions> {
    let mut loaded = options.clone();
    load(options.map.as_deref(), &mut loaded.bone_map)?;
    Ok(loaded)
}

fn load(path: Option<&Path>, map: &mut Option<BoneMap>) -> Result<()> {
    if let (Some(path), None) = (path, &map) {
        *map = Some(read(path)?);
    }
    Ok(())
}

#[cfg(feature = "fs")]
fn read(path: &Path) -> Result<BoneMap> {
    BoneMap::read(path)
}

#[cfg(not(feature = "fs"))]
fn read(path: &Path) -> Result<BoneMap> {
    Err(sinew_core::Error::missing_feature("reading a bone map from a path", "fs").in_file(path))
}
