//! Reads FBX 6100 and 7.x, binary and ASCII.
//!
//! [`records`] finds the file's structure and leaves its numbers where they lie. [`upgrade`] reshapes
//! a 6100 tree as 7.x, and [`document`] links the objects. The other modules evaluate those.

mod animation;
mod curve_index;
mod document;
mod losses;
mod materials;
mod meshes;
mod nodes;
mod properties;
mod records;
mod settings;
mod upgrade;

use encoding_rs::Encoding;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::Scene;
use sinew_core::parallel;

use self::document::Document;
use self::nodes::Layout;
use self::settings::Settings;
use super::Context;
use super::limits::LimitKind;

const OLDEST_VERSION: u32 = 6000;
const FIRST_VERSION_WITH_IDS: u32 = 7000;

/// Also true of files that are cut short or too old, so that [`read`] can say so.
pub(super) fn recognises(bytes: &[u8]) -> bool {
    records::is_binary(bytes) || records::is_ascii(bytes)
}

/// `encoding` is that of a binary file's text.
pub(super) fn read(bytes: &[u8], encoding: Option<&'static Encoding>, context: &mut Context) -> Result<Scene> {
    // Entering the thread pool once spares each parallel step a hand-over between threads.
    parallel::in_pool(|| read_in_pool(bytes, encoding, context))
}

fn read_in_pool(bytes: &[u8], encoding: Option<&'static Encoding>, context: &mut Context) -> Result<Scene> {
    let mut decoded = Vec::new();
    let (version, mut top) = records::parse(bytes, context.budget)?;
    if let Some(encoding) = encoding {
        top.decode_text(encoding, &mut decoded);
        top.replace_text(&mut decoded.iter());
    }
    if version < FIRST_VERSION_WITH_IDS {
        upgrade::to_version_7(&mut top)?;
    }
    let document = Document::new(&top, version, context.budget)?;
    context.budget.check(LimitKind::Nodes, document.objects("Model").count() as u64)?;
    let settings = Settings::read(&document);
    let models = nodes::read_models(&document)?;

    let options = context.options;
    let (takes, geometries) = parallel::join(
        || animation::read_takes(&document, &settings, options.parts.clips),
        || meshes::read(&models, options.parts.polygons),
    );
    let (takes, geometries) = (takes?, geometries?);

    let layout = Layout::new(&models, &takes, &settings, options.keep_root_scale);
    let mut scene = Scene::default().with_nodes(layout.nodes());
    scene.source_space = settings.source_space();
    scene.source_space.has_raw_colors = !document.has_blender_shading();
    scene.source_space.has_root_attribute = models.iter().any(nodes::Model::is_root);
    let morphed = meshes::add_to_scene(geometries, &layout, &mut scene, context)?;
    nodes::attach_cameras_and_lights(&layout, &mut scene);
    nodes::mark_visibility(&layout, &mut scene);
    if options.parts.clips {
        scene.clips = animation::bake(&takes, &layout, &morphed, &scene.nodes)?;
    }
    document.losses.report(context);
    Ok(scene)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new("damaged-fbx", format!("the FBX file is damaged: {cause}")).help("export or copy it again")
}

fn truncated() -> Error {
    Error::new("truncated-file", "the FBX file is truncated: it ends too early").help("export or copy it again")
}

fn require_supported(version: u32) -> Result<()> {
    if version >= OLDEST_VERSION {
        return Ok(());
    }
    Err(Error::new("old-fbx", format!("FBX version {version} is too old to read"))
        .help("export it again as FBX 2011 or later, or upgrade it with Autodesk's FBX Converter"))
}
