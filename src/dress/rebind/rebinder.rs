//! Adds one outfit's meshes and extra bones to the dressed scene.

use glam::{DAffine3, DMat3, DVec3};
use sinew_core::Length;
use sinew_core::diagnostic::{Diagnostic, Setting, Warned, listed};
use sinew_core::help;
use sinew_core::model::{Influence, Influences, Mesh, Node, NodeId, NodeKind, Scene, Skin, Transform};

use super::alignment::{Alignment, MIN_ALIGNED_JOINTS};
use super::bake::{bake, weight_percentages};
use super::body::BodySkeleton;
use super::report::{BoneMatch, Fold, Graft, OutfitReport, PartFit};
use super::tracks::{CopiedNode, copy_tracks};
use super::{MatchedOutfit, OutfitOptions, joint_slot};

/// A joint farther than this from its match, as a fraction of the body's size, gets a warning that the outfit has other
/// proportions. It is about 5 cm on a person, which shows in the cloth.
const MAX_PROPORTION_GAP: f64 = 0.03;
/// Two outfits share a grafted bone if its local matrices differ by less than this fraction of the body's size, which
/// allows for an exporter's rounding and no more.
const SAME_GRAFT_TOLERANCE: f64 = 1e-4;
/// A graft within this fraction of the body's size of a body bone, a few millimetres on a person, is likely that bone.
const COINCIDENT_DISTANCE: f64 = 2e-3;

pub(super) struct OutfitRebinder<'a> {
    dressed: &'a mut Scene,
    body: &'a BodySkeleton,
    shared_skin: usize,
    outfit: &'a Scene,
    options: OutfitOptions<'a>,
    /// Per outfit node: its anatomical parent.
    parents: &'a [Option<NodeId>],
    /// Per outfit node: its match on the body.
    matched: Vec<Option<NodeId>>,
    /// Per outfit node: its match, or the graft made for it.
    target_of: Vec<Option<NodeId>>,
    /// Per dressed node, in the bind pose.
    node_to_world: Vec<DAffine3>,
    copied: Vec<CopiedNode>,
    report: OutfitReport,
    warnings: Vec<Diagnostic>,
}

impl<'a> OutfitRebinder<'a> {
    /// `shared_skin` is the skin that all parts join; it is made if it does not exist.
    pub(super) fn new(
        dressed: &'a mut Scene,
        body: &'a BodySkeleton,
        shared_skin: usize,
        outfit: &'a Scene,
        MatchedOutfit { map, target_of, parents }: &'a MatchedOutfit,
        options: OutfitOptions<'a>,
    ) -> Self {
        let mut report = OutfitReport { file: outfit.sources.first().cloned(), ..OutfitReport::default() };
        for pair in &map.matches {
            let (outfit, body) = (outfit.node_label(pair.from), dressed.node_label(pair.to));
            report.matched.push(BoneMatch { outfit, body, rule: pair.rule, reason: pair.reason.clone() });
        }
        let (node_to_world, matched, target_of) = (dressed.bind_pose_to_world(), target_of.clone(), target_of.clone());
        let (copied, warnings) = (Vec::new(), Vec::new());
        Self {
            dressed,
            body,
            shared_skin,
            outfit,
            options,
            parents,
            matched,
            target_of,
            node_to_world,
            copied,
            report,
            warnings,
        }
    }

    pub(super) fn run(mut self) -> Warned<OutfitReport> {
        let outfit = self.outfit;
        let align =
            |skin| Alignment::new(outfit, skin, self.parents, &self.matched, self.body, self.options.proportions);
        let skin_alignments: Vec<_> = outfit.skins.iter().map(|skin| align((Some(skin), false))).collect();
        let rigid_alignment = align((outfit.main_skin().map(|skin| &outfit.skins[skin]), true));
        self.report.scaled_joints.clone_from(&rigid_alignment.scaled_joints);

        self.graft_own_bones(&skin_alignments, &rigid_alignment);
        for (id, mesh, _) in outfit.mesh_instances() {
            let node = &outfit.nodes[id];
            let alignment = node.skin.map_or(&rigid_alignment, |skin| &skin_alignments[skin]);
            let mut mesh_node = match node.skin {
                Some(skin) => self.skinned_mesh_node(mesh, &outfit.skins[skin], alignment),
                None => self.rigid_mesh_node(id, mesh, alignment),
            };
            mesh_node.name.clone_from(&node.name);
            mesh_node.morph_weights.clone_from(&node.morph_weights);
            mesh_node.extras.clone_from(&node.extras);
            mesh_node.is_hidden = outfit.is_unseen(id);
            if outfit.lineage(id).any(|it| outfit.nodes[it].detail_level > Some(0)) {
                let message = "the outfit's lower levels of detail become hidden meshes";
                self.warnings.push(Diagnostic::new("detail-levels-hidden", message));
            }
            let part = self.add_node(mesh_node);
            self.copied.push(CopiedNode { from: id, to: part, old_parent_to_new: None });
            self.report.nodes.push(part);
            self.describe_part(id, alignment);
        }
        self.warnings.extend(copy_tracks(outfit, self.dressed, &self.copied));
        let of_cloth = outfit.main_skin().map_or(&rigid_alignment, |skin| &skin_alignments[skin]);
        self.warnings.extend(super::carry::with_bones(self.dressed, outfit, &self.copied, &self.target_of, of_cloth));
        self.warnings.dedup();
        if !self.report.folded.is_empty() {
            let names = listed(self.report.folded.iter().map(|bone| &bone.outfit));
            let message = format!("bones that the body lacks are left out, and can no longer move the outfit: {names}");
            let help = "they are grafted on unless bones are folded or weights are transferred";
            self.warnings.push(Diagnostic::new("bones-folded", message).help(help));
        }
        Warned { value: self.report, warnings: self.warnings }
    }

    fn add_node(&mut self, node: Node) -> NodeId {
        let parent_to_world = node.parent.map_or(DAffine3::IDENTITY, |parent| self.node_to_world[parent]);
        self.node_to_world.push(parent_to_world * node.rest.to_daffine());
        self.dressed.nodes.push(node);
        self.dressed.nodes.len() - 1
    }

    /// Grafts every chain of unmatched bones that moves a vertex or holds a mesh, out to its tips, or folds it.
    fn graft_own_bones(&mut self, skin_alignments: &[Alignment], rigid_alignment: &Alignment) {
        let (outfit, weighted, is_bone) = (self.outfit, self.outfit.weighted_vertex_counts(), self.outfit.bone_mask());
        let mut in_use: Vec<_> =
            outfit.nodes.iter().zip(&weighted).map(|(n, &w)| w > 0 || n.shows_rigid_mesh()).collect();
        let mut leads_to_match = vec![false; outfit.nodes.len()];
        for (id, node) in outfit.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                in_use[parent] |= in_use[id] && self.matched[id].is_none();
                leads_to_match[parent] |= leads_to_match[id] || self.matched[id].is_some();
            }
        }
        let percentages = weight_percentages(outfit);
        for id in (0..outfit.nodes.len()).filter(|&id| is_bone[id]) {
            let on_graft =
                outfit.nodes[id].parent.is_some_and(|p| self.matched[p].is_none() && self.target_of[p].is_some());
            if self.matched[id].is_some() {
                continue;
            } else if weighted[id] > 0 || (!leads_to_match[id] && (in_use[id] || on_graft)) {
                let skin = outfit.skins.iter().position(|skin| skin.joints.contains(&id));
                let keep = if self.options.fold_bones { Self::fold } else { Self::graft };
                keep(
                    self,
                    id,
                    skin.map_or(rigid_alignment, |skin| &skin_alignments[skin]),
                    weighted[id],
                    percentages[id],
                );
            } else {
                self.report.dropped.push(outfit.node_label(id));
            }
        }
    }

    /// Gives the weights of a bone that the body lacks to the bone that it follows.
    fn fold(&mut self, id: NodeId, alignment: &Alignment, vertices: usize, weight_percent: f64) {
        let host = self.host_of(id, alignment);
        self.target_of[id] = Some(host);
        let (outfit, into) = (self.outfit.node_label(id), self.dressed.node_label(host));
        self.report.folded.push(Fold { outfit, into, vertices, weight_percent });
    }

    /// Adds a bone that the body lacks, unless an earlier outfit added the same one.
    fn graft(&mut self, id: NodeId, alignment: &Alignment, vertices: usize, weight_percent: f64) {
        let source = &self.outfit.nodes[id];
        let host = self.host_of(id, alignment);
        let outfit_to_host = self.node_to_world[host].inverse() * alignment.outfit_to_body[id];
        let rest = Transform {
            scale: glam::Vec3::ONE,
            ..Transform::from_daffine(outfit_to_host * alignment.node_to_outfit[id])
        };

        let is_the_same = |other: &Node| {
            (&other.name, other.parent) == (&source.name, Some(host))
                && other.rest.to_daffine().abs_diff_eq(rest.to_daffine(), SAME_GRAFT_TOLERANCE * self.body.size)
        };
        let earlier_grafts = self.body.node_to_world.len()..self.dressed.nodes.len();
        let graft =
            earlier_grafts.into_iter().find(|&other| is_the_same(&self.dressed.nodes[other])).unwrap_or_else(|| {
                let name = self.dressed.unused_node_name(&source.name);
                self.add_node(
                    Node::new(name, Some(host), rest).with_kind(NodeKind::Bone).with_extras(source.extras.clone()),
                )
            });
        self.target_of[id] = Some(graft);
        self.joint_slot(graft);
        let parent_to_outfit = source.parent.map_or(DAffine3::IDENTITY, |parent| alignment.node_to_outfit[parent]);
        self.copied.push(CopiedNode {
            from: id,
            to: graft,
            old_parent_to_new: Some(outfit_to_host * parent_to_outfit),
        });
        let (name, parent) = (self.dressed.nodes[graft].name.clone(), self.dressed.node_label(host));
        self.report.grafted.push(Graft { outfit: source.name.clone(), name, parent, vertices, weight_percent });
        if vertices > 0 {
            self.warn_if_on_body_bone(id, graft);
        }
    }

    /// A graft at the position of an unmatched body bone is probably that bone, under a name that matching missed.
    fn warn_if_on_body_bone(&mut self, id: NodeId, graft: NodeId) {
        let origin = self.node_to_world[graft].translation;
        let mut unmatched = self.body.bones.iter().filter(|&&bone| !self.matched.contains(&Some(bone)));
        let Some(&body_bone) =
            unmatched.find(|&&bone| self.body.origin(bone).distance(origin) < COINCIDENT_DISTANCE * self.body.size)
        else {
            return;
        };
        let body_bone = self.dressed.node_label(body_bone);
        self.warnings.push(
            Diagnostic::new(
                "graft-on-body-bone",
                format!("the bone is grafted on, but lies where the body's `{body_bone}` does"),
            )
            .at(format!("bone `{}`", self.outfit.node_label(id)))
            .help(help![
                "if they are the same bone, pair them with ",
                Setting::MAP,
                ", or clips will not move it"
            ]),
        );
    }

    /// The dressed node that an outfit node follows: its own, its nearest ancestor's, or else the nearest bone.
    fn host_of(&mut self, id: NodeId, alignment: &Alignment) -> NodeId {
        std::iter::successors(Some(id), |&node| self.parents[node])
            .find_map(|node| self.target_of[node])
            .unwrap_or_else(|| {
                let origin = (alignment.outfit_to_body[id] * alignment.node_to_outfit[id]).translation;
                let nearest = self.body.nearest_bone(self.dressed, origin);
                let message = format!(
                    "it is under no bone that the body has, and now follows `{}`",
                    self.dressed.node_label(nearest)
                );
                self.warnings.push(
                    Diagnostic::new("no-matched-ancestor", message)
                        .at(format!("node `{}`", self.outfit.node_label(id)))
                        .help("parent or weight it to the bone that it should follow"),
                );
                nearest
            })
    }

    fn joint_slot(&mut self, joint: NodeId) -> u32 {
        joint_slot(self.dressed, self.shared_skin, joint, self.node_to_world[joint])
    }

    fn skinned_mesh_node(&mut self, mesh: &Mesh, skin: &Skin, alignment: &Alignment) -> Node {
        let mut slots = vec![None; skin.joints.len()];
        let influences = mesh.primitives.iter().flat_map(|primitive| &primitive.influences.entries);
        for old in influences.filter(|influence| influence.weight > 0.0).map(|influence| influence.joint as usize) {
            if slots[old].is_none() {
                let host = self.host_of(skin.joints[old], alignment);
                slots[old] = Some(self.joint_slot(host));
            }
        }
        let body_to_shared = self.dressed.skins[self.shared_skin].mesh_to_world_at_bind.inverse();
        let old_mesh_to_new_mesh: Vec<_> = skin
            .joints
            .iter()
            .map(|&joint| body_to_shared * alignment.outfit_to_body[joint] * skin.mesh_to_world_at_bind)
            .collect();

        let mut mesh = mesh.clone().with_source_to_mesh(old_mesh_to_new_mesh[0] * mesh.source_to_mesh);
        for primitive in &mut mesh.primitives {
            bake(primitive, &old_mesh_to_new_mesh, self.options.proportions.is_some());
            let renumbered =
                |old: &Influence| Influence { joint: slots[old.joint as usize].unwrap_or_default(), ..*old };
            let rows =
                (0..primitive.positions.len()).map(|vertex| primitive.influences.of(vertex).iter().map(renumbered));
            primitive.influences = Influences::from_vertices(rows);
        }
        Node::default().with_mesh(Some(self.dressed.adopt_mesh(mesh, self.outfit))).with_skin(Some(self.shared_skin))
    }

    fn rigid_mesh_node(&mut self, id: NodeId, mesh: &Mesh, alignment: &Alignment) -> Node {
        let is_unparented =
            self.options.allow_unskinned && self.outfit.lineage(id).all(|node| self.target_of[node].is_none());
        let host = (!is_unparented).then(|| self.host_of(id, alignment));
        let world_to_host = host.map_or(DAffine3::IDENTITY, |host| self.node_to_world[host].inverse());
        let mesh_to_host = world_to_host * alignment.outfit_to_body[id] * alignment.node_to_outfit[id];
        // Scale and shear go into the vertices, which leaves a node that any engine can hold.
        let rest = Transform { scale: glam::Vec3::ONE, ..Transform::from_daffine(mesh_to_host) };
        let mut mesh = mesh.clone();
        mesh.transform(rest.to_daffine().inverse() * mesh_to_host);
        Node::new("", host, rest).with_mesh(Some(self.dressed.adopt_mesh(mesh, self.outfit)))
    }

    fn describe_part(&mut self, id: NodeId, alignment: &Alignment) {
        let name_of = |node: NodeId| self.outfit.nodes[node].name.clone();
        let mirrored = alignment.orientation.determinant() < 0.0;
        let rotation =
            alignment.orientation * DMat3::from_diagonal(DVec3::new(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0));
        let part = PartFit {
            name: name_of(id),
            scale: alignment.scale,
            turn_degrees: glam::DQuat::from_mat3(&rotation).angle_between(glam::DQuat::IDENTITY).to_degrees(),
            mirrored,
            reposed: alignment.reposed.iter().copied().map(name_of).collect(),
            worst_joint: alignment.worst_gap.map(|(joint, _)| name_of(joint)),
            worst_gap_metres: alignment.worst_gap.map_or(0.0, |(_, gap)| gap),
        };
        if alignment.scaled_joints.len() < MIN_ALIGNED_JOINTS {
            let used = listed(self.report.matched.iter().map(|bone| &bone.outfit));
            let message = format!(
                "too few bones are shared ({used}) to measure the outfit, so its file's units and axes are trusted"
            );
            self.warnings
                .push(Diagnostic::new("outfit-not-measured", message).help("export it with more of the skeleton"));
        }
        let is_expected = self.options.proportions.is_some() || self.options.allow_other_proportions;
        let is_too_far = |gap: f64| !is_expected && gap > MAX_PROPORTION_GAP * self.body.size;
        if let Some((joint, gap)) = alignment.worst_gap.filter(|&(_, gap)| is_too_far(gap)) {
            let (joint, gap) = (name_of(joint), Length::rounded(gap));
            let message =
                format!("the outfit has other proportions than the body: `{joint}` is moved by {gap} to meet it");
            self.warnings.push(
                Diagnostic::new("other-proportions", message).help(help![Setting::REFIT, " reshapes it for this body"]),
            );
        }
        self.report.parts.push(part);
    }
}
