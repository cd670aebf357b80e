//! Reads `.rig`, `.skin` and `.clip` files back into a scene.

mod clip;
mod images;
mod material;
mod skin;
mod springs;

use std::path::Path;

use images::ImageFiles;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::files::{self, Resolver};
use sinew_core::model::{Node, NodeId, NodeKind, Scene};
use sinew_formats::rig::{Joint, JointKind};
use sinew_formats::{FileKind, Rig, Skin};

use super::limits::Budget;

pub(super) fn read(files: &[(&Path, &[u8])], resolver: &dyn Resolver, budget: &Budget) -> Result<Warned<Scene>> {
    let paths: Vec<_> = files.iter().map(|(path, _)| path.to_path_buf()).collect();
    let inputs: Vec<_> =
        files.iter().map(|&(path, contents)| PackedFile::new(path, contents)).collect::<Result<_>>()?;
    let of_kind = |kind| inputs.iter().filter(move |input| input.kind == kind);
    let mut rigs = of_kind(FileKind::Rig);
    let Some(first) = rigs.next() else {
        let error = Error::new("missing-rig", "skins and clips cannot be read without their rig")
            .help("name the `.rig` file that was packed with them too");
        return Err(paths.iter().fold(error, |error, path| error.in_file(path)));
    };
    let rig = first.named(Rig::parse(first.contents).map_err(Error::from))?;
    if let Some(second) = rigs.next() {
        return second.named(Err(Error::new("two-rigs", "this is a second rig").help("unpack each rig on its own")));
    }

    let mut unpacker = Unpacker::new(&rig, resolver, budget);
    for input in of_kind(FileKind::Skin).chain(of_kind(FileKind::Clip)) {
        let added = if input.kind == FileKind::Skin { unpacker.add_skin(input) } else { unpacker.add_clip(input) };
        input.named(added)?;
    }
    for skin in unpacker.skins.clone() {
        skin.input.named(unpacker.add_own_clips(&skin))?;
    }
    unpacker.add_covers();
    unpacker.scene.apply_corrections();
    let sockets =
        rig.sockets().iter().map(|socket| Node::new(&socket.name, Some(socket.joint), socket.socket_to_joint));
    unpacker.scene.nodes.extend(sockets);
    unpacker.scene.sources = [paths, unpacker.images.sources].concat();
    unpacker.warnings.extend(unpacker.images.warnings);
    Ok(Warned { value: unpacker.scene, warnings: unpacker.warnings })
}

struct PackedFile<'a> {
    path: &'a Path,
    contents: &'a [u8],
    kind: FileKind,
}

impl<'a> PackedFile<'a> {
    fn new(path: &'a Path, contents: &'a [u8]) -> Result<Self> {
        // A file whose first bytes are damaged goes by its name, and fails when it is parsed.
        let by_name = FileKind::ALL.iter().copied().find(|kind| kind.extension() == files::extension_of(path));
        let kind = FileKind::of(contents).or(by_name).ok_or_else(|| {
            Error::new(
                "unknown-format",
                "this is not a `.rig`, `.skin` or `.clip` file, and cannot be mixed with those",
            )
            .help("convert the packed files to GLB first")
            .in_file(path)
        })?;
        Ok(Self { path, contents, kind })
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(self.path))
    }
}

#[derive(Clone)]
struct UnpackedSkin<'a> {
    node: NodeId,
    /// The node of each of the rig's joints, and then of the skin's own.
    joints: Vec<NodeId>,
    packed: Skin<'a>,
    input: &'a PackedFile<'a>,
}

struct Unpacker<'a> {
    rig: &'a Rig,
    budget: &'a Budget,
    /// Its first nodes are the rig's joints.
    scene: Scene,
    /// Each node whose morph targets the rig can drive, with the slot of each target.
    morphed: Vec<(NodeId, Vec<Option<usize>>)>,
    skins: Vec<UnpackedSkin<'a>>,
    images: ImageFiles<'a>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Unpacker<'a> {
    fn new(rig: &'a Rig, resolver: &'a dyn Resolver, budget: &'a Budget) -> Self {
        let nodes = rig.joints().iter().map(|joint| node_for(joint, joint.parent)).collect();
        let copyright = Some(rig.copyright().to_owned()).filter(|notice| !notice.is_empty());
        Self {
            rig,
            budget,
            scene: Scene::default().with_nodes(nodes).with_copyright(copyright),
            morphed: Vec::new(),
            skins: Vec::new(),
            images: ImageFiles::new(resolver),
            warnings: Vec::new(),
        }
    }
}

fn node_for(joint: &Joint, parent: Option<NodeId>) -> Node {
    let kind = match joint.kind {
        JointKind::Bone => NodeKind::Bone,
        JointKind::Helper => NodeKind::Helper,
        _ => NodeKind::Plain,
    };
    let role = if joint.role.is_empty() { None } else { joint.role.parse().ok() };
    Node::new(&joint.name, parent, joint.rest).with_kind(kind).with_role(role)
}
