//! Unpacks a `.skin` file into a mesh and a skin.

use glam::{Mat4, Vec3, Vec4, Vec4Swizzles};
use sinew_core::diagnostic::{Diagnostic, Result, Setting};
use sinew_core::help;
use sinew_core::model::{
    Correction, Cover, Influence, Influences, Mesh, Morph, MorphClass, MorphDeltas, Node, NodeId, Primitive, Scene,
    Skin, Topology, Transform,
};
use sinew_formats::skin::{self as native, Attribute, Stream};

use super::{PackedFile, UnpackedSkin, Unpacker, material, node_for, springs};
use crate::import::limits::LimitKind;

impl<'a> Unpacker<'a> {
    pub(super) fn add_skin(&mut self, input: &'a PackedFile) -> Result<()> {
        self.budget.spend(LimitKind::InflatedBytes, native::Skin::inflated_bytes(input.contents)?)?;
        let packed = native::Skin::parse(input.contents, self.rig)?;
        if packed.primitives.iter().any(|primitive| !primitive.lods.is_empty()) {
            let lost = Diagnostic::new("dropped-lods", "the levels of detail are left out");
            self.warnings.push(lost.help(help!["give ", Setting::LODS, " if you pack it again"]).in_file(input.path));
        }
        let nodes = self.nodes_for(&packed);

        // Built and checked apart from the scene, so that an error names this file.
        let mut staged = Scene::default();
        for packed in &packed.materials {
            let find = |texture: &native::Texture| self.images.of(texture, input.path, self.budget);
            staged.materials.push(material::unpack(packed, &mut staged.images, find)?);
        }
        let morphs = packed.morphs.iter().map(|morph| {
            let class = if morph.is_expression { MorphClass::Expression } else { MorphClass::Slider };
            Morph::new(morph.name, morph.rest).with_class(class)
        });
        let mut morphs: Vec<_> = morphs.collect();
        for own in &packed.layer.corrections {
            let hidden = own.hidden.iter().cloned().flatten().collect();
            morphs[own.morph].correction = Some(Correction { worn_with: own.worn_with.to_owned(), hidden });
        }
        let primitives =
            packed.primitives.iter().map(|primitive| unpack_primitive(primitive, packed.is_rigid)).collect();
        staged.meshes = vec![
            Mesh::default().with_name(packed.mesh_name.to_owned()).with_primitives(primitives).with_morphs(morphs),
        ];
        staged.skins.extend((!packed.is_rigid).then(|| {
            let bindings = || packed.bindings.iter().chain(&packed.idle_bindings);
            Skin::default()
                .with_joints(bindings().map(|binding| nodes[binding.joint]).collect())
                .with_mesh_to_joint(bindings().map(|binding| Mat4::from(binding.mesh_to_joint)).collect())
                .with_mesh_to_world_at_bind(packed.mesh_to_model_at_bind.as_daffine3())
        }));
        staged.nodes = vec![Node::default(); self.scene.nodes.len()];
        (staged.nodes[0].mesh, staged.nodes[0].skin) = (Some(0), staged.skins.first().map(|_| 0));
        staged.validate()?;

        springs::add(&mut self.scene, &packed.springs, &nodes);
        let node = self.free_node(nodes[packed.node], packed.name);
        self.scene.nodes[node].part = Some(packed.layer.part.to_owned()).filter(|part| !part.is_empty());
        self.scene.nodes[node].mesh = staged.meshes.pop().map(|mesh| self.scene.adopt_mesh(mesh, &staged));
        self.scene.nodes[node].skin = staged.skins.pop().map(|skin| {
            self.scene.skins.iter().position(|known| *known == skin).unwrap_or_else(|| {
                self.scene.skins.push(skin);
                self.scene.skins.len() - 1
            })
        });
        if packed.morphs.iter().any(|morph| morph.slot.is_some()) {
            self.morphed.push((node, packed.morphs.iter().map(|morph| morph.slot).collect()));
        }
        self.skins.push(UnpackedSkin { node, joints: nodes, packed, input });
        Ok(())
    }

    /// Gives each node the covers that its skin has on the other skins that were read.
    pub(super) fn add_covers(&mut self) {
        for UnpackedSkin { node, packed: skin, input, .. } in &self.skins {
            for cover in &skin.covers {
                let others = || self.skins.iter().filter(|other| other.node != *node);
                if let Some(covered) = others().find(|other| cover.fits(&other.packed)).map(|other| other.node) {
                    let triangles = cover.triangles.iter().cloned().flatten().collect();
                    self.scene.nodes[*node].covers.push(Cover { node: covered, triangles });
                } else if others().any(|other| other.packed.name == cover.skin) {
                    let message =
                        format!("`{}` has changed since this was packed, so none of it is hidden", cover.skin);
                    let warning = Diagnostic::new("stale-cover", message).help("pack them again together");
                    self.warnings.push(warning.in_file(input.path));
                }
            }
        }
    }

    /// The node of each of the rig's joints and then of the skin's own. Skins share the joints that they both append.
    fn nodes_for(&mut self, packed: &native::Skin) -> Vec<NodeId> {
        let mut nodes: Vec<_> = (0..self.rig.joints().len()).collect();
        let mut unclaimed: Vec<_> = (nodes.len()..self.scene.nodes.len()).collect();
        for joint in &packed.extra_joints {
            let node = node_for(joint, joint.parent.map(|parent| nodes[parent]));
            let is_same =
                |other: &Node| (&other.name, other.parent, other.rest) == (&node.name, node.parent, node.rest);
            match unclaimed.iter().position(|&other| is_same(&self.scene.nodes[other])) {
                Some(index) => nodes.push(unclaimed.remove(index)),
                None => {
                    nodes.push(self.scene.nodes.len());
                    self.scene.nodes.push(node);
                }
            }
        }
        nodes
    }

    /// The node, or a new child of it if it has a mesh already.
    fn free_node(&mut self, node: NodeId, name: &str) -> NodeId {
        if self.scene.nodes[node].mesh.is_none() {
            return node;
        }
        self.scene.nodes.push(Node::new(name, Some(node), Transform::IDENTITY));
        self.scene.nodes.len() - 1
    }
}

fn unpack_primitive(packed: &native::Primitive, is_rigid: bool) -> Primitive {
    let first = |attribute| packed.sets(attribute).take(1).flat_map(Stream::elements);
    let influences =
        |vertex| packed.influences(vertex).map(|(joint, weight)| Influence { joint: joint as u32, weight });
    let mut primitive = Primitive::default();
    primitive.topology = match packed.topology {
        native::Topology::Triangles => Topology::Triangles,
        native::Topology::Lines => Topology::Lines,
        native::Topology::Points => Topology::Points,
    };
    primitive.indices = packed.indices.integers().collect();
    primitive.positions = packed.positions().collect();
    primitive.normals = first(Attribute::Normal).map(|normal| normal.xyz().normalize_or(Vec3::Y)).collect();
    primitive.tangents =
        first(Attribute::Tangent).map(|it| it.xyz().normalize_or(Vec3::X).extend(it.w.signum())).collect();
    primitive.uv_sets = packed.sets(Attribute::Uv).map(|set| set.elements().map(Vec4::xy).collect()).collect();
    primitive.color_sets = packed.sets(Attribute::Color).map(|set| set.elements().collect()).collect();
    if !is_rigid {
        primitive.influences = Influences::from_vertices((0..packed.vertex_count()).map(influences));
    }
    primitive.morph_deltas = packed.morph_deltas.iter().map(unpack_deltas).collect();
    primitive.material = packed.material;
    primitive
}

fn unpack_deltas(packed: &native::MorphDeltas) -> MorphDeltas {
    let vectors = |wanted| {
        let stream = packed.streams.iter().find(|(attribute, _)| *attribute == wanted);
        stream.into_iter().flat_map(|(_, stream)| stream.elements().map(Vec4::xyz)).collect()
    };
    MorphDeltas::new(
        packed.vertices.integers().collect(),
        vectors(Attribute::Position),
        vectors(Attribute::Normal),
        vectors(Attribute::Tangent),
    )
}
