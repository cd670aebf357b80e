//! One model, as the page's script reads it.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Vec2};
use serde_json::{Value, json};
use sinew_core::model::{
    AlphaMode, Clip, Interpolation, Morph, MorphClass, NodeId, Primitive, Property, Scene, Side, Texture, Wrap,
};
use sinew_formats::shape::Slider;

use super::block::Block;
use crate::InputModel;
use crate::group::Joint;
use crate::material::PreviewMaterial;
use crate::model::{Bone, Model};
use crate::plan::Plan;

pub(super) fn describe(plan: &Plan, group: usize, index: usize, block: &mut Block) -> Value {
    let model = &plan.groups[group].models[index];
    let InputModel { name, scene, parts, looks, worn, sliders, .. } = &model.input;
    let bone = |bone: &Bone| {
        let kind = match bone.side {
            _ if bone.is_root_link => "rootLink",
            Some(Side::Left) => "left",
            Some(Side::Right) => "right",
            None => "middle",
        };
        let in_source = || plan.groups[0].counterpart(&plan.groups[group], Joint { model: index, node: bone.node });
        let counterpart = (group > 0).then(in_source).flatten().map(|joint| [joint.model, joint.node]);
        let role = model.roles.iter().find(|(_, node)| **node == bone.node).map(|(role, _)| role.to_string());
        json!({"node": bone.node, "parent": bone.parent, "kind": kind, "role": role, "counterpart": counterpart})
    };
    let played: BTreeSet<_> = plan.playbacks.iter().filter_map(|playback| playback.clip_sets[group][index]).collect();
    let materials = scene.materials.iter().map(Some).chain([None]);
    json!({
        "name": name,
        "nodes": nodes(scene),
        "bones": model.bones.iter().map(bone).collect::<Value>(),
        "skins": scene.skins.iter().map(|skin| {
            let matrices: Vec<_> = skin.mesh_to_joint.iter().flat_map(|&it| Affine3A::from_mat4(it).to_cols_array()).collect();
            json!({"joints": skin.joints, "meshToJoint": block.floats(&matrices)})
        }).collect::<Value>(),
        "instances": instances(model, block),
        "meshes": meshes(scene, block),
        "materials": materials.map(|it| material(PreviewMaterial::of(it))).collect::<Value>(),
        "images": scene.images.iter().zip(PreviewMaterial::used_images(scene)).map(|(image, is_used)| {
            is_used.then(|| json!({"name": image.name, "bytes": block.bytes(&image.bytes)}))
        }).collect::<Value>(),
        "clips": (0..scene.clips.len()).map(|it| played.contains(&it).then(|| clip(&scene.clips[it], block))).collect::<Value>(),
        "parts": parts,
        "looks": looks,
        "worn": worn,
        "sliders": all_sliders(scene, &sliders.live_on(scene)),
        "presets": sliders.live_presets().map(|it| json!({"name": it.name, "values": it.values})).collect::<Value>(),
    })
}

fn nodes(scene: &Scene) -> Value {
    let mut holds_bones = scene.bone_mask();
    scene.mark_ancestors(&mut holds_bones);
    let nodes = scene.nodes.iter().zip(holds_bones).zip(scene.rest_pose().morph_weights);
    let described = nodes.map(|((node, holds_bones), weights)| {
        let rest = [&node.rest.translation.to_array()[..], &node.rest.rotation.to_array(), &node.rest.scale.to_array()];
        json!({
            "name": node.name, "parent": node.parent, "rest": rest.concat(), "morphWeights": weights, "isProp": !holds_bones,
        })
    });
    described.collect()
}

fn instances(model: &Model, block: &mut Block) -> Value {
    let described = model.scene().mesh_instances().map(|(id, mesh, _)| {
        let node = &model.scene().nodes[id];
        let covers =
            node.covers.iter().map(|it| json!({"node": it.node, "triangles": block.integers(it.triangles.clone())}));
        let covers: Value = covers.collect();
        let corrections = mesh.morphs.iter().enumerate().filter_map(|(target, morph)| {
            let own = morph.correction.as_ref()?;
            Some(json!({"target": target, "wornWith": own.worn_with, "triangles": block.integers(own.hidden.clone())}))
        });
        let name = [&*node.name, &mesh.name].into_iter().find(|name| !name.is_empty());
        json!({
            "name": name.map_or_else(|| format!("node {id}"), str::to_owned),
            "node": id,
            "mesh": node.mesh,
            "skin": node.skin,
            "parentJoint": model.parent_joint(id),
            "part": model.input.node_parts.get(id).copied().flatten().filter(|&part| model.input.is_in_slot(part)),
            "startsHidden": model.input.hidden.contains(&id),
            "covers": covers,
            "layerPart": node.part,
            "corrections": corrections.collect::<Value>(),
        })
    });
    described.collect()
}

/// A mesh that no node shows has no primitives here.
fn meshes(scene: &Scene, block: &mut Block) -> Value {
    let mut meshes = vec![Value::Array(Vec::new()); scene.meshes.len()];
    for mesh in scene.nodes.iter().filter_map(|node| node.mesh).collect::<BTreeSet<_>>() {
        let drawn = scene.meshes[mesh].primitives.iter().filter(|primitive| !primitive.triangles().is_empty());
        meshes[mesh] = drawn.map(|it| primitive(scene, it, block)).collect();
    }
    meshes.into()
}

fn primitive(scene: &Scene, primitive: &Primitive, block: &mut Block) -> Value {
    let Primitive { indices, positions, normals, uv_sets, color_sets, influences, morph_deltas, .. } = primitive;
    let uv_set = PreviewMaterial::of(primitive.material.map(|material| &scene.materials[material])).uv_set();
    json!({
        "indices": block.integers(indices.iter().copied()),
        "positions": block.floats(positions),
        "normals": block.floats(normals),
        "uvs": block.floats(uv_sets.get(uv_set).map_or(&[], Vec::as_slice)),
        "colors": block.floats(color_sets.first().map_or(&[], Vec::as_slice)),
        "perVertex": influences.per_vertex,
        "joints": block.integers(influences.entries.iter().map(|influence| influence.joint)),
        "weights": block.integers(influences.entries.iter().map(|influence| influence.weight.to_bits())),
        "morphs": morph_deltas.iter().map(|deltas| json!({
            "vertices": block.integers(deltas.vertices.iter().copied()),
            "positions": block.floats(&deltas.positions),
            "normals": block.floats(&deltas.normals),
        })).collect::<Value>(),
        "material": primitive.material.unwrap_or(scene.materials.len()),
    })
}

fn material(material: PreviewMaterial) -> Value {
    let texture = |texture: Texture| {
        // WebGL's constants.
        let wrap = texture.sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => 0x2901,
            Wrap::Clamp => 0x812f,
            Wrap::Mirror => 0x8370,
        });
        let [origin, u, v] = [Vec2::ZERO, Vec2::X, Vec2::Y].map(|uv| texture.transformed(uv));
        let uv_to_image =
            [(u - origin).extend(0.0), (v - origin).extend(0.0), origin.extend(1.0)].map(|it| it.to_array());
        json!({"image": texture.image, "wrap": wrap, "isNearest": PreviewMaterial::is_nearest(texture), "uvToImage": uv_to_image.concat()})
    };
    json!({
        "color": material.color.to_array(),
        "base": material.base_texture.map(texture),
        "emissive": material.emissive.to_array(),
        "emissiveMap": material.emissive_texture.map(texture),
        "roughness": material.roughness,
        "cutoff": if let AlphaMode::Mask(cutoff) = material.alpha { cutoff } else { -1.0 },
        "blends": material.alpha == AlphaMode::Blend,
        "isDoubleSided": material.is_double_sided,
        "isUnlit": material.is_unlit,
    })
}

fn clip(clip: &Clip, block: &mut Block) -> Value {
    let tracks = clip.tracks.iter().map(|track| {
        let property = match track.property {
            Property::Translation => "t",
            Property::Rotation => "r",
            Property::Scale => "s",
            Property::MorphWeights => "w",
            other => sinew_core::model::unhandled(other),
        };
        let interpolation = match track.interpolation {
            Interpolation::Step => "step",
            Interpolation::Linear => "linear",
            Interpolation::Cubic => "cubic",
        };
        json!([track.node, property, interpolation, block.floats(&track.times), block.floats(&track.values)])
    });
    json!({"start": clip.start, "duration": clip.duration, "tracks": tracks.collect::<Value>()})
}

/// The declared sliders, and then one for each morph target that they leave alone. Targets of one name share it.
fn all_sliders(scene: &Scene, declared: &[Slider]) -> Value {
    let at_rest = scene.rest_pose().morph_weights;
    let targets: Vec<(NodeId, usize, &Morph)> = (scene.mesh_instances())
        .flat_map(|(node, mesh, _)| mesh.morphs.iter().enumerate().map(move |(slot, morph)| (node, slot, morph)))
        .collect();
    let sign_in = |slider: &Slider, morph: &Morph| slider.morphs.iter().find(|it| it.0 == morph.name).map(|it| it.1);
    let described = declared.iter().map(|slider| {
        let morphs =
            targets.iter().filter_map(|&(node, slot, morph)| Some(json!([node, slot, sign_in(slider, morph)?])));
        let joints = slider.joints.iter().map(|(node, control)| {
            json!({
                "node": node, "offset": control.offset.to_array(), "rotation": control.turn.to_array(),
                "scale": control.scale.to_array(), "branchScale": control.branch_scale,
            })
        });
        json!({
            "name": slider.name, "range": slider.range, "value": slider.value, "isExpression": false,
            "morphs": morphs.collect::<Value>(), "joints": joints.collect::<Value>(),
        })
    });

    let (mut free, mut index_of_key) = (Vec::<(Value, Vec<Value>)>::new(), BTreeMap::new());
    for &(node, slot, morph) in
        targets.iter().filter(|it| declared.iter().all(|slider| sign_in(slider, it.2).is_none()))
    {
        let name =
            if morph.key().is_empty() { format!("{} {slot}", scene.nodes[node].name) } else { morph.name.clone() };
        let index = *index_of_key.entry(Morph::key_of(&name)).or_insert(free.len());
        if index == free.len() {
            let (value, is_expression) = (at_rest[node][slot], morph.class == MorphClass::Expression);
            let range = [value.min(0.0), value.max(1.0)];
            let slider =
                json!({"name": name, "range": range, "value": value, "isExpression": is_expression, "joints": []});
            free.push((slider, Vec::new()));
        }
        free[index].1.push(json!([node, slot, 0]));
    }
    let free = free.into_iter().map(|(mut slider, morphs)| {
        slider["morphs"] = morphs.into();
        slider
    });
    described.chain(free).collect()
}
