//! Checks every table of options in a manifest, before any file is looked for.

use sinew_core::diagnostic::{Error, Result};
use sinew_core::files::TomlText;

use super::keys::{CharacterEntry, ClipEntry, Manifest, PartEntry};

pub(super) fn check(manifest: &Manifest, text: &TomlText) -> Result<()> {
    let Manifest {
        import,
        fit,
        fit_check,
        retarget,
        motion,
        pack,
        export,
        defaults,
        characters,
        interactions,
        output: _,
    } = manifest;
    import.check(text)?;
    fit.check(text)?;
    fit_check.check(text)?;
    retarget.check(text)?;
    motion.check(text)?;
    pack.check(text)?;
    export.check(text)?;
    check_character(defaults, text)?;
    characters.values().try_for_each(|character| check_character(character, text))?;
    interactions.values().try_for_each(|entry| entry.table.import.check(text))
}

fn check_character(character: &CharacterEntry, text: &TomlText) -> Result<()> {
    let CharacterEntry { body, outfits, clips, slots, import, fit, fit_check, retarget, motion, pack, export, .. } =
        character;
    import.check(text)?;
    fit.check(text)?;
    fit_check.check(text)?;
    retarget.check(text)?;
    motion.check(text)?;
    pack.check(text)?;
    export.check(text)?;
    if let Some(body) = body {
        body.table.import.check(text)?;
    }
    for clip in clips.iter().flatten() {
        let ClipEntry { import, retarget, motion, .. } = &clip.table;
        import.check(text)?;
        retarget.check(text)?;
        motion.check(text)?;
    }
    let parts = slots.iter().flatten().flat_map(|(_, slot)| slot.parts.values());
    for part in outfits.iter().flatten().chain(parts) {
        check_part(&part.table, text)?;
    }
    Ok(())
}

fn check_part(part: &PartEntry, text: &TomlText) -> Result<()> {
    part.import.check(text)?;
    part.fit.check(text)?;
    check_springs(part, text)?;
    part.variants.values().try_for_each(|variant| check_part(variant, text))
}

fn check_springs(part: &PartEntry, text: &TomlText) -> Result<()> {
    if let Some(springs) = part.variants.values().find_map(|variant| variant.springs.as_ref()) {
        let error = Error::new("malformed-toml", "`springs` cannot stand on a variant, which has its part's bones");
        return Err(text.point_at(springs.span(), error.help("put them on the part")));
    }
    let Some(springs) = part.springs.as_ref().filter(|springs| !springs.get_ref().0.is_empty()) else { return Ok(()) };
    if part.bone.is_some() {
        let error = Error::new("malformed-toml", "a rigid prop has no bones to swing");
        return Err(text.point_at(springs.span(), error.help("leave out `bone` or `springs`")));
    }
    springs.get_ref().0.iter().try_for_each(|it| it.check()).map_err(|error| text.point_at(springs.span(), error))
}
