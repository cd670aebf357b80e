//! Packs a [`Scene`] into the `.rig`, `.skin` and `.clip` files that [`sinew_formats`] plays.

mod clip;
#[doc(hidden)]
pub mod jobs;
mod joints;
mod layout;
mod material;
mod options;
mod output;
mod plot;
mod report;
mod skin;

use std::borrow::Cow;
use std::num::NonZeroUsize;

use layout::{RigLayout, has_user_data};
pub use options::{ClipEvent, JointLength, PackOptions, Socket};
use output::Output;
pub use report::{ClipReport, FileReport, PackReport, PlotPoint, SkinReport};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned};
use sinew_core::help;
use sinew_core::model::{NodeId, Scene, name_or_number};
use sinew_formats::Rig;
use sinew_rig::edit::{self, EditOptions};

/// Files that belong in one folder, and a report on them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Packed {
    /// The rig, the skins, their textures and the clips.
    pub files: Vec<PackedFile>,
    /// Their sizes and errors.
    pub report: PackReport,
}

/// One file that is not on disk yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackedFile {
    /// With its extension. It is safe on any file system, and distinct from the others.
    pub name: String,
    /// The whole file.
    pub bytes: Vec<u8>,
}

/// Packs a scene as `RIG_NAME.rig`, a `.skin` for each mesh with its textures, and a `.clip` for each clip.
pub fn pack(scene: &Scene, rig_name: &str, options: &PackOptions) -> Result<Warned<Packed>> {
    let mut output = Output::new(options);
    let scene = prepared(scene, None, options)?.drain_into(&mut output.warnings);
    let layout = RigLayout::of(&scene)?;
    output.add_rig(&layout, rig_name)?;
    output.with_whole_scene(&layout)
}

/// Packs a scene's meshes and clips for a rig that exists already. Each skin appends the joints that the rig lacks.
pub fn pack_for_rig(scene: &Scene, rig: &Rig, options: &PackOptions) -> Result<Warned<Packed>> {
    let mut output = Output::new(options);
    let scene = prepared(scene, None, options)?.drain_into(&mut output.warnings);
    let layout = RigLayout::on_rig(&scene, rig.clone())?;
    output.warnings.extend(layout.losses(&[]));
    if options.sockets.iter().any(|socket| rig.socket_named(&socket.name).is_none()) {
        let warning = Diagnostic::new("unpacked-socket", "sockets are not added to a rig that exists already");
        output.warnings.push(warning.help("give them when the rig is packed"));
    }
    output.with_whole_scene(&layout)
}

/// Packs only some of a scene's mesh nodes for a rig, each as `NAME.skin`, with their textures and no clips.
///
/// Their covers still name the skins of the other nodes, so a part can be packed from a scene that holds its body too.
#[doc(hidden)]
pub fn pack_parts(scene: &Scene, rig: &Rig, parts: &[(NodeId, &str)], options: &PackOptions) -> Result<Warned<Packed>> {
    let mut output = Output::new(options);
    let scene = prepared(scene, Some(parts), options)?.drain_into(&mut output.warnings);
    let layout = RigLayout { is_for_parts: true, ..RigLayout::on_rig(&scene, rig.clone())? };
    let meshes = parts.iter().map(|&(node, name)| {
        let instance = layout.meshes.iter().find(|instance| instance.node == node);
        let missing = || Error::new("nothing-to-pack", format!("the node of the part `{name}` shows no mesh"));
        Ok((instance.ok_or_else(missing)?, name))
    });
    let meshes = meshes.collect::<Result<Vec<_>>>()?;
    for (instance, _) in meshes.iter().filter(|(it, _)| scene.nodes[it.node].extras.is_some() || has_user_data(it.mesh))
    {
        output
            .warnings
            .push(Diagnostic::new("unpacked-user-data", format!("user data is not packed: `{}`", instance.name)));
    }
    output.add_skins(&layout, &meshes)?;
    Ok(output.finish(&layout))
}

/// Checks the inputs, and limits the influences if a mesh that will be packed has too many.
fn prepared<'a>(
    scene: &'a Scene,
    parts: Option<&[(NodeId, &str)]>,
    options: &PackOptions,
) -> Result<Warned<Cow<'a, Scene>>> {
    options.check()?;
    scene.validate()?;
    let is_packed = |node| parts.is_none_or(|parts| parts.iter().any(|part| part.0 == node));
    let max = usize::from(options.influences);
    let mut primitives = scene.mesh_instances().filter(|it| is_packed(it.0)).flat_map(|(_, mesh, _)| &mesh.primitives);
    if primitives.all(|primitive| primitive.influences.per_vertex <= max) {
        return Ok(Warned { value: Cow::Borrowed(scene), warnings: Vec::new() });
    }
    let mut scene = scene.clone();
    let mut limit = EditOptions::default();
    limit.max_influences = NonZeroUsize::new(max);
    let Warned { value: loss, mut warnings } = edit::edit(&mut scene, &limit)?;
    if loss.influences.as_ref().is_some_and(|loss| loss.vertices > 0) {
        let message = format!("a skin holds {max} joints for each vertex, so {}", loss.to_string().trim_end());
        let help = match max {
            8 => help!["no skin holds more: limit the weights to 8 where the file was made, to choose which go"],
            _ => help![Setting::INFLUENCES.set_to(8), " keeps the most"],
        };
        warnings.push(Diagnostic::new("dropped-influences", message).help(help));
    }
    Ok(Warned { value: Cow::Owned(scene), warnings })
}

fn format_error(cause: sinew_formats::Error) -> Error {
    let rule = if let sinew_formats::Error::Malformed(rule) = cause { rule.to_owned() } else { cause.to_string() };
    Diagnostic::new("cannot-pack", format!("this does not fit the native formats: {rule}"))
        .help("split it into smaller parts, or repair it where it was made")
        .into()
}
