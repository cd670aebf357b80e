//! One skin tone for the body and for the bare skin of every part.

use sinew_core::diagnostic::{Error, Result, did_you_mean, listed};
use sinew_core::model::{Scene, fits_pattern};

use super::{Color, recolor};

/// Tags materials as skin by name, where `*` stands for any text. Those with the word "skin" in theirs are already.
#[doc(hidden)]
pub fn tag_skin(scene: &mut Scene, patterns: &[String]) -> Result<()> {
    for pattern in patterns {
        let named = scene.materials.iter_mut().filter(|material| fits_pattern(pattern, &material.name));
        if named.map(|material| material.is_skin = true).count() == 0 {
            return Err(Error::new("unknown-material", format!("no material is called `{pattern}`"))
                .about(pattern)
                .help(did_you_mean(pattern, scene.materials.iter().map(|material| material.name.as_str()))));
        }
    }
    Ok(())
}

/// Makes every skin material show this colour. A textured one keeps its detail, around that colour.
#[doc(hidden)]
pub fn set_skin_tone(scene: &mut Scene, tone: Color) -> Result<()> {
    let skins: Vec<_> = (0..scene.materials.len()).filter(|&index| scene.materials[index].is_skin).collect();
    if skins.is_empty() {
        let choices = listed(scene.materials.iter().map(|material| &material.name));
        return Err(Error::new("no-skin-material", "a skin tone is set, but no material is known to be skin")
            .help(format!("name them in `skin-materials`; the materials are: {choices}")));
    }
    skins.into_iter().try_for_each(|index| recolor::set_tone(scene, index, tone.linear()))
}
