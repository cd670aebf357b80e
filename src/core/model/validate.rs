//! The model's invariants, checked where a scene enters or leaves the library.

use rustc_hash::FxHashSet;
use sinew_formats::springs::{Settings, Shape};

use super::springs::{Collider, ColliderGroup, Spring, Tail};
use super::{
    Clip, Cover, Interpolation, Material, Mesh, Node, NodeId, Primitive, Property, Scene, Skin, Topology, Track,
};
use crate::diagnostic::{Error, Result};

type Checked = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn finite<T: bytemuck::Pod>(values: &[T]) -> bool {
    bytemuck::cast_slice::<T, f32>(values).iter().fold(true, |all, number| all & number.is_finite())
}

impl Scene {
    /// Checks that every index is in range, every number finite and every list as long as it must be.
    ///
    /// Imported scenes always pass. The passes rely on this, so call it after building or editing a scene by hand.
    pub fn validate(&self) -> Result<()> {
        fn each<T>(kind: &str, items: &[T], name: fn(&T) -> &str, check: impl Fn(usize, &T) -> Checked) -> Result<()> {
            items.iter().enumerate().try_for_each(|(index, item)| {
                check(index, item).map_err(|cause| {
                    let place = match name(item) {
                        "" => format!("{kind} {index}"),
                        name => format!("{kind} `{name}`"),
                    };
                    Error::new("invalid-scene", cause)
                        .at(place)
                        .help("repair it where it was made, and export it again")
                })
            })
        }
        each("material", &self.materials, |material| &material.name, |_, material| self.check_material(material))?;
        each("mesh", &self.meshes, |mesh| &mesh.name, |_, mesh| self.check_mesh(mesh))?;
        each("skin", &self.skins, |skin| &skin.name, |_, skin| self.check_skin(skin))?;
        each("node", &self.nodes, |node| &node.name, |id, node| self.check_node(id, node))?;
        let springs = &self.springs;
        each("collider", &springs.colliders, |_| "", |_, collider| self.check_collider(collider))?;
        each("collider group", &springs.groups, |group| &group.name, |_, group| self.check_collider_group(group))?;
        each("spring", &springs.springs, |spring| &spring.name, |_, spring| self.check_spring(spring))?;
        each("clip", &self.clips, |clip| &clip.name, |_, clip| self.check_clip(clip))
    }

    fn check_material(&self, material: &Material) -> Checked {
        let factors = [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength];
        let numbers = finite(&factors) && material.base_color.is_finite() && material.emissive.is_finite();
        require(numbers, "a colour or factor is not a finite number")?;
        require(
            material.textures().all(|texture| texture.image < self.images.len()),
            "a texture's image does not exist",
        )
    }

    fn check_mesh(&self, mesh: &Mesh) -> Checked {
        require(!mesh.primitives.is_empty(), "the mesh has no primitives")?;
        require(mesh.morphs.iter().all(|morph| morph.weight.is_finite()), "a morph weight is not a finite number")?;
        mesh.primitives.iter().try_for_each(|primitive| {
            let mut materials = primitive.material.iter().chain(primitive.variants.iter().map(|(_, it)| it));
            require(materials.all(|&material| material < self.materials.len()), "a material does not exist")?;
            require(primitive.morph_deltas.len() == mesh.morphs.len(), "primitives differ in their morph targets")?;
            check_primitive(primitive)
        })
    }

    fn check_skin(&self, skin: &Skin) -> Checked {
        let mut seen = FxHashSet::default();
        require(!skin.joints.is_empty(), "the skin has no joints")?;
        require(skin.joints.iter().all(|&joint| joint < self.nodes.len()), "a joint does not exist")?;
        require(skin.joints.iter().all(|&joint| seen.insert(joint)), "a joint is listed twice")?;
        require(skin.mesh_to_joint.len() == skin.joints.len(), "a joint has no inverse bind matrix")?;
        require(finite(&skin.mesh_to_joint), "an inverse bind matrix holds a number that is not finite")
    }

    fn check_node(&self, id: NodeId, node: &Node) -> Checked {
        require(node.parent.is_none_or(|parent| parent < id), "the node comes before its parent")?;
        let rest = node.rest;
        require(finite(&[rest.translation, rest.scale]), "the transform holds a number that is not finite")?;
        require(rest.rotation.is_normalized(), "the rotation is not a unit quaternion")?;
        require(node.covers.iter().all(|cover| self.can_be_covered(cover)), "it covers triangles that do not exist")?;
        let Some(mesh) = node.mesh else {
            return require(
                node.skin.is_none() && node.morph_weights.is_empty(),
                "a skin or morph weights have no mesh",
            );
        };
        let mesh = self.meshes.get(mesh).ok_or("the node's mesh does not exist")?;
        let weights_fit = [0, mesh.morphs.len()].contains(&node.morph_weights.len()) && finite(&node.morph_weights);
        require(weights_fit, "the morph weights do not fit the mesh")?;
        let Some(skin) = node.skin else { return Ok(()) };
        let joints = self.skins.get(skin).ok_or("the node's skin does not exist")?.joints.len();
        mesh.primitives.iter().try_for_each(|Primitive { influences, .. }| {
            let weighted = !influences.is_empty()
                && influences.entries.iter().step_by(influences.per_vertex).all(|i| i.weight > 0.0);
            require(weighted, "a skinned vertex has no weights")?;
            require(
                influences.entries.iter().all(|i| (i.joint as usize) < joints),
                "a vertex names a joint that its skin lacks",
            )
        })
    }

    fn can_be_covered(&self, Cover { node, triangles }: &Cover) -> bool {
        let mesh = self.nodes.get(*node).and_then(|node| self.meshes.get(node.mesh?));
        let count = mesh.map_or(0, Mesh::triangle_count);
        triangles.is_sorted_by(|a, b| a < b) && triangles.last().is_none_or(|&last| (last as usize) < count)
    }

    fn check_collider(&self, collider: &Collider) -> Checked {
        require(collider.node < self.nodes.len(), "the collider's node does not exist")?;
        let is_finite = |shape: &Shape| match *shape {
            Shape::Plane { point, normal } => finite(&[point, normal]),
            round => round.as_capsule().is_some_and(|(ends, radius, _)| finite(&ends) && radius.is_finite()),
        };
        require(collider.fallback.iter().chain([&collider.shape]).all(is_finite), "a length is not a finite number")
    }

    fn check_collider_group(&self, group: &ColliderGroup) -> Checked {
        require(group.colliders.iter().all(|&it| it < self.springs.colliders.len()), "a collider does not exist")
    }

    fn check_spring(&self, spring: &Spring) -> Checked {
        let mut nodes = spring.nodes().chain(spring.links.iter().flat_map(|link| link.joints));
        require(nodes.all(|node| node < self.nodes.len()), "a joint does not exist")?;
        require(spring.groups.iter().all(|&it| it < self.springs.groups.len()), "a collider group does not exist")?;
        spring.joints.iter().try_for_each(|joint| {
            let Settings { stiffness, drag, gravity, gravity_direction, radius } = joint.settings;
            let numbers = finite(&[stiffness, drag, gravity, radius]) && gravity_direction.is_finite();
            require(numbers && !matches!(joint.tail, Tail::Offset(it) if !it.is_finite()), "a number is not finite")
        })
    }

    fn check_clip(&self, clip: &Clip) -> Checked {
        require(clip.frame_rate.is_finite() && clip.frame_rate > 0.0, "the frame rate is not a positive number")?;
        require(clip.start >= 0.0 && clip.duration >= 0.0 && clip.end().is_finite(), "the time span is not valid")?;
        for curve in &clip.curves {
            let whole = curve.times.len() == curve.values.len() && finite(&curve.values);
            require(whole && are_key_times(&curve.times), "a curve's keys are not valid")?;
        }
        let mut seen = FxHashSet::default();
        clip.tracks.iter().try_for_each(|track| {
            require(seen.insert((track.node, track.property)), "two tracks animate the same property")?;
            self.check_track(track)
        })
    }

    fn check_track(&self, track: &Track) -> Checked {
        let node = self.nodes.get(track.node).ok_or("a track's node does not exist")?;
        let width = match track.property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::MorphWeights => node.mesh.map_or(0, |mesh| self.meshes[mesh].morphs.len()),
        };
        require(are_key_times(&track.times), "key times are negative, not finite or out of order")?;
        require(track.interpolation != Interpolation::Cubic || track.times.len() > 1, "a spline has only one key")?;
        let expected = track.times.len() * track.runs_per_key() * width;
        require(width > 0 && track.values.len() == expected, "a track's values do not match its keys")?;
        require(finite(&track.values), "a key holds a number that is not finite")
    }
}

fn are_key_times(times: &[f32]) -> bool {
    times.first().is_some_and(|&first| first >= 0.0) && finite(times) && times.is_sorted_by(|a, b| a < b)
}

fn check_primitive(primitive: &Primitive) -> Checked {
    let Primitive { indices, positions, normals, tangents, uv_sets, color_sets, influences, .. } = primitive;
    let count = positions.len();
    let corners = match primitive.topology {
        Topology::Triangles => 3,
        Topology::Lines => 2,
        Topology::Points => 1,
    };
    require(!indices.is_empty() && indices.len() % corners == 0, "the indices do not make whole faces")?;
    require(
        indices.iter().max().is_some_and(|&last| (last as usize) < count),
        "a face names a vertex that does not exist",
    )?;
    let lengths_agree = [normals.len(), tangents.len()].iter().all(|length| [0, count].contains(length))
        && uv_sets.iter().map(Vec::len).chain(color_sets.iter().map(Vec::len)).all(|length| length == count)
        && influences.entries.len() == influences.per_vertex * count;
    require(lengths_agree, "vertex attributes differ in length")?;
    let numbers = finite(positions)
        && finite(normals)
        && finite(tangents)
        && uv_sets.iter().all(|set| finite(set))
        && color_sets.iter().all(|set| finite(set))
        && influences.entries.iter().all(|influence| influence.weight.is_finite());
    require(numbers, "a vertex holds a number that is not finite")?;
    primitive.morph_deltas.iter().try_for_each(|deltas| {
        let moved = deltas.vertices.len();
        let in_range = deltas.vertices.last().is_none_or(|&last| (last as usize) < count);
        require(in_range && deltas.vertices.is_sorted_by(|a, b| a < b), "a morph target's vertices are not valid")?;
        let whole = deltas.positions.len() == moved
            && [deltas.normals.len(), deltas.tangents.len()].iter().all(|length| [0, moved].contains(length));
        require(whole, "a morph target's deltas differ in length")?;
        let numbers = finite(&deltas.positions) && finite(&deltas.normals) && finite(&deltas.tangents);
        require(numbers, "a morph target holds a number that is not finite")
    })
}
