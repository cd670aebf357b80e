//! A folder with a `.pair` file, and each role's rig, skins and clips in a folder of its own.

use std::path::Path;

use sinew_anim::pair::FinishedRole;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::files::{FileNames, OutputFile};
use sinew_formats::FileKind;
use sinew_formats::pair::Interaction;
use sinew_pack::PackOptions;

/// `roles` have a clip for each of the interaction's sets.
pub(super) fn files(
    name: &str,
    interaction: &Interaction,
    roles: Vec<FinishedRole>,
    (folder, options): (&Path, &PackOptions),
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<OutputFile>> {
    let (mut named, mut sets) = (interaction.roles().to_vec(), interaction.sets().to_vec());
    let (mut names, mut files) = (FileNames::default(), Vec::new());
    let own_name = names.claim(name, FileKind::Interaction.extension());
    for (index, FinishedRole { name, mut scene, .. }) in roles.into_iter().enumerate() {
        let moves: Vec<_> = scene.clips.iter().map(|clip| !clip.tracks.is_empty()).collect();
        scene.clips.retain(|clip| !clip.tracks.is_empty());
        if scene.clips.is_empty() && scene.meshes.is_empty() && !scene.bone_mask().contains(&true) {
            // A prop that is only markers leaves nothing to draw.
            continue;
        }
        let packed = sinew_pack::pack(&scene, &name, options).map_err(|error| error.in_source_of(&scene))?;
        let packed = packed.in_source_of(&scene).drain_into(warnings);
        // With no dot in it, a folder's name cannot be that of the `.pair` file.
        let own_folder = names.claim(&name.replace('.', "_"), "");
        let own_folder = own_folder.trim_end_matches('.');
        named[index].rig = packed.report.rig.map(|rig| format!("{own_folder}/{}", rig.file)).unwrap_or_default();
        let moving = sets.iter_mut().zip(moves).filter(|(_, moves)| *moves);
        for ((set, _), clip) in moving.zip(packed.report.clips) {
            set.tracks[index].clip = format!("{own_folder}/{}", clip.file.file);
        }
        files.extend(
            packed
                .files
                .into_iter()
                .map(|file| OutputFile { path: folder.join(own_folder).join(file.name), bytes: file.bytes }),
        );
    }
    let bytes = Interaction::new(named, interaction.primary(), interaction.warp_points().to_vec(), sets)?.to_bytes()?;
    files.insert(0, OutputFile { path: folder.join(own_name), bytes });
    Ok(files)
}
