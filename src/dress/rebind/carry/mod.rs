//! Brings an outfit's springs, colliders, constraints and expressions onto the body, or says what is left out.

mod constraints;
mod expressions;
mod springs;

use glam::DAffine3;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{Avatar, Json, NodeId, Scene};

use super::alignment::Alignment;
use super::tracks::CopiedNode;

/// Where an outfit's nodes went.
struct NodeMap<'a> {
    outfit: &'a Scene,
    /// Per outfit node: the dressed node that shows its mesh.
    mesh_of: Vec<Option<NodeId>>,
    /// Per outfit node: its graft.
    graft_of: Vec<Option<NodeId>>,
    /// Per outfit node: its graft, its match, or the bone that it was folded into.
    target_of: &'a [Option<NodeId>],
    /// Per outfit node, in the body's bind pose.
    node_to_body: Vec<DAffine3>,
    /// Per dressed node, in the same pose.
    target_to_body: Vec<DAffine3>,
    /// Per outfit node: whether it moves any vertex.
    is_in_use: Vec<bool>,
}

impl NodeMap<'_> {
    /// The dressed node that an outfit node moves with, and the map between their spaces.
    fn host_of(&self, node: NodeId) -> Option<(NodeId, DAffine3)> {
        let host = self.outfit.lineage(node).find_map(|it| self.target_of[it])?;
        Some((host, self.target_to_body[host].inverse() * self.node_to_body[node])).filter(|(_, it)| it.is_finite())
    }
}

/// For an outfit whose meshes and grafts have been added.
pub(super) fn with_bones(
    dressed: &mut Scene,
    outfit: &Scene,
    copied: &[CopiedNode],
    target_of: &[Option<NodeId>],
    alignment: &Alignment,
) -> Vec<Diagnostic> {
    let mut map = node_map(outfit, target_of);
    for CopiedNode { from, to, old_parent_to_new } in copied {
        (if old_parent_to_new.is_some() { &mut map.graft_of } else { &mut map.mesh_of })[*from] = Some(*to);
    }
    map.node_to_body = alignment.outfit_to_body.iter().zip(&alignment.node_to_outfit).map(|(a, b)| *a * *b).collect();
    map.target_to_body = dressed.bind_pose_to_world();
    carry_over(dressed, &map)
}

/// For an outfit or a prop that has lost its bones. Its meshes are the last nodes of `dressed`, in their order.
pub(crate) fn without_bones(dressed: &mut Scene, outfit: &Scene) -> Vec<Diagnostic> {
    let no_targets = vec![None; outfit.nodes.len()];
    let mut map = node_map(outfit, &no_targets);
    let first = dressed.nodes.len() - outfit.mesh_instances().count();
    outfit.mesh_instances().zip(first..).for_each(|((from, ..), to)| map.mesh_of[from] = Some(to));
    carry_over(dressed, &map)
}

fn node_map<'a>(outfit: &'a Scene, target_of: &'a [Option<NodeId>]) -> NodeMap<'a> {
    let (none, is_in_use) = (vec![None; outfit.nodes.len()], outfit.nodes_that_move_vertices());
    let (node_to_body, target_to_body) = Default::default();
    NodeMap { outfit, mesh_of: none.clone(), graft_of: none, target_of, node_to_body, target_to_body, is_in_use }
}

fn carry_over(dressed: &mut Scene, map: &NodeMap) -> Vec<Diagnostic> {
    let mut losses = Losses::default();
    springs::carry(dressed, map, &mut losses);
    if let Some(own) = &map.outfit.avatar {
        constraints::carry(dressed, own, map, &mut losses);
        expressions::carry(dressed, own, map, &mut losses);
        note_shading(dressed, map.outfit, &mut losses);
        losses.0.extend(dropped_licence(dressed, own));
    }
    losses.0
}

fn dropped_licence(dressed: &Scene, own: &Avatar) -> Option<Diagnostic> {
    let terms_of =
        |avatar: &'_ Avatar| Some(avatar.data["extensions"][Version::of(avatar)?.extension()].get("meta")?.clone());
    let terms = terms_of(own).filter(|terms| dressed.avatar.as_ref().and_then(terms_of).as_ref() != Some(terms))?;
    let authors = terms["authors"].as_array().into_iter().flatten().chain([&terms["author"]]);
    let authors: Vec<_> = authors.filter_map(Json::as_str).collect();
    let credit =
        if authors.is_empty() { String::new() } else { format!(", and with it the credit to {}", listed(authors)) };
    let warning = Diagnostic::new("outfit-licence-dropped", format!("the outfit's VRM licence is left out{credit}"));
    Some(warning.help("check that its terms allow this use"))
}

/// Each version keeps its toon shading where the other does not look.
fn note_shading(dressed: &Scene, outfit: &Scene, losses: &mut Losses) {
    let is_old = dressed.avatar.as_ref().and_then(Version::of) == Some(Version::V0);
    let lost = outfit.materials.iter().filter(|material| {
        let has_old =
            material.extensions.get(Avatar::MATERIAL_PROPERTIES).is_some_and(|it| it["shader"] == "VRM/MToon");
        let has_new = material.extensions.contains_key("VRMC_materials_mtoon");
        if is_old { has_new && !has_old } else { has_old && !has_new }
    });
    let why = "viewers show its plain glTF materials; export the outfit and the body as the same VRM version";
    losses.note("MToon shading of", lost.map(|material| material.name.clone()), why);
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    V0,
    V1,
}

impl Version {
    fn of(avatar: &Avatar) -> Option<Self> {
        [Self::V1, Self::V0].into_iter().find(|version| avatar.has_extension(version.extension()))
    }

    fn extension(self) -> &'static str {
        ["VRM", "VRMC_vrm"][self as usize]
    }
}

#[derive(Default)]
struct Losses(Vec<Diagnostic>);

impl Losses {
    /// One warning for all the things named, unless there are none.
    fn note(&mut self, kind: &str, names: impl IntoIterator<Item = String>, help: &str) {
        let mut names = Vec::from_iter(names);
        names.dedup();
        if !names.is_empty() {
            let message = format!("the outfit loses its {kind} {}", listed(names));
            self.0.push(Diagnostic::new("outfit-vrm-data-dropped", message).help(help));
        }
    }
}
