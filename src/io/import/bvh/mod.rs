//! Reads BVH motion capture. The format states no unit, so lengths stay as they are written.

mod hierarchy;
mod lost_frames;
mod motion;
mod tokens;

use sinew_core::diagnostic::Result;
use sinew_core::files;
use sinew_core::model::Scene;
use tokens::Tokens;

use super::Context;

/// How far into a file the first keyword is sought, which leaves room for comments before it.
const SNIFFED_BYTES: usize = 4096;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SNIFFED_BYTES)]);
    Tokens::new(&start)
        .next()
        .is_some_and(|word| ["HIERARCHY", "ROOT"].iter().any(|key| word.eq_ignore_ascii_case(key)))
}

pub(super) fn read(bytes: &[u8], context: &mut Context) -> Result<Scene> {
    let mut text = super::encoding::escaped(bytes);
    // Text that was copied from a web page has no-break spaces.
    if text.contains('\u{a0}') {
        text = text.replace('\u{a0}', " ").into();
    }
    let mut tokens = Tokens::new(&text);
    let (nodes, channels) = hierarchy::read(&mut tokens)?;
    let mut scene = Scene::default().with_nodes(nodes);
    scene.source_space.is_capture = true;
    if context.options.parts.clips {
        let clip =
            motion::read(&mut tokens, &scene.nodes, &channels, files::stem_of(context.path), &mut context.warnings)?;
        scene.clips.extend(clip);
    }
    Ok(scene)
}
