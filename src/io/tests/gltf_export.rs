//! glTF export, judged by what the `gltf` crate validates and reads back.

use gltf::animation::util::ReadOutputs;
use gltf::{Buffer, Gltf};
use image::ImageFormat;
use proptest::prelude::*;
use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DVec3, Mat4, Quat, Vec2, Vec3, Vec4};
use sinew_core::model::{
    AlphaMode, Clip, Image, Influence, Influences, Interpolation, Material, Mesh, Primitive, Property, Texture,
    Topology, Wrap,
};
use sinew_io::export::{self, ExportOptions, OutputFile};
use support::document::red_pixel;
use support::flags::{add_bone, clip, flag, quarter_turn, rigid, square, track, trs, waving_flag};
use support::{sample_scene, seeded};

/// An export as the `gltf` crate sees it.
struct ReadBack {
    gltf: Gltf,
    files: Vec<OutputFile>,
}

impl ReadBack {
    fn side_file(&self, uri: &str) -> &[u8] {
        let name = percent_encoding::percent_decode_str(uri).decode_utf8().unwrap();
        &self.files.iter().find(|file| file.path == *name).unwrap().bytes
    }

    fn buffer(&self, buffer: Buffer) -> Option<&[u8]> {
        let bytes = match buffer.source() {
            gltf::buffer::Source::Bin => self.gltf.blob.as_deref()?,
            gltf::buffer::Source::Uri(uri) => self.side_file(uri),
        };
        bytes.get(..buffer.length())
    }

    fn assert_hierarchy(&self, scene: &Scene) {
        assert_eq!(self.gltf.nodes().len(), scene.nodes.len());
        for ((theirs, ours), children) in self.gltf.nodes().zip(&scene.nodes).zip(scene.children()) {
            assert_eq!(theirs.name().unwrap_or_default(), ours.name);
            assert_eq!(Vec::from_iter(theirs.children().map(|child| child.index())), children);
            let rest = (ours.rest.translation.into(), ours.rest.rotation.into(), ours.rest.scale.into());
            assert_eq!(theirs.transform().decomposed(), rest);
            assert_eq!(
                (theirs.mesh().map(|it| it.index()), theirs.skin().map(|it| it.index())),
                (ours.mesh, ours.skin)
            );
        }
        let roots = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].parent.is_none());
        assert!(self.gltf.default_scene().unwrap().nodes().map(|node| node.index()).eq(roots));
    }

    fn assert_skins(&self, scene: &Scene) {
        // A skeleton with no mesh gets an unused skin.
        let has_bones = scene.bone_mask().contains(&true);
        assert_eq!(self.gltf.skins().len(), scene.skins.len().max(has_bones.into()));
        for (theirs, ours) in self.gltf.skins().zip(&scene.skins) {
            assert_eq!(Vec::from_iter(theirs.joints().map(|joint| joint.index())), ours.joints);
            let matrices = theirs.reader(|buffer| self.buffer(buffer)).read_inverse_bind_matrices().unwrap();
            assert_eq!(Vec::from_iter(matrices.map(|columns| Mat4::from_cols_array_2d(&columns))), ours.mesh_to_joint);
        }
    }

    fn assert_mesh(&self, theirs: &gltf::Mesh, ours: &Mesh) {
        assert_eq!(
            (theirs.name().unwrap_or_default(), theirs.primitives().len()),
            (&*ours.name, ours.primitives.len())
        );
        assert_eq!(theirs.weights().unwrap_or_default(), Vec::from_iter(ours.morphs.iter().map(|morph| morph.weight)));
        for (theirs, ours) in theirs.primitives().zip(&ours.primitives) {
            self.assert_vertices(&theirs, ours);
            self.assert_influences(&theirs, ours);
            self.assert_morph_targets(&theirs, ours);
        }
    }

    fn assert_vertices(&self, theirs: &gltf::Primitive, ours: &Primitive) {
        let mode = match ours.topology {
            Topology::Triangles => gltf::mesh::Mode::Triangles,
            Topology::Lines => gltf::mesh::Mode::Lines,
            Topology::Points => gltf::mesh::Mode::Points,
        };
        assert_eq!((theirs.mode(), theirs.material().index()), (mode, ours.material));
        let reader = theirs.reader(|buffer| self.buffer(buffer));
        assert!(reader.read_indices().unwrap().into_u32().eq(ours.indices.iter().copied()));
        assert!(reader.read_positions().unwrap().map(Vec3::from).eq(ours.positions.iter().copied()));
        assert!(reader.read_normals().into_iter().flatten().map(Vec3::from).eq(ours.normals.iter().copied()));
        assert!(reader.read_tangents().into_iter().flatten().map(Vec4::from).eq(ours.tangents.iter().copied()));
        let uvs = (0..).map_while(|set| reader.read_tex_coords(set));
        assert_eq!(Vec::from_iter(uvs.map(|set| Vec::from_iter(set.into_f32().map(Vec2::from)))), ours.uv_sets);
        let colors = (0..).map_while(|set| reader.read_colors(set));
        assert_eq!(
            Vec::from_iter(colors.map(|set| Vec::from_iter(set.into_rgba_f32().map(Vec4::from)))),
            ours.color_sets
        );
        let bounds = [Vec3::min, Vec3::max].map(|pick| ours.positions.iter().copied().reduce(pick).unwrap().to_array());
        assert_eq!([theirs.bounding_box().min, theirs.bounding_box().max], bounds);
    }

    fn assert_influences(&self, theirs: &gltf::Primitive, ours: &Primitive) {
        let reader = theirs.reader(|buffer| self.buffer(buffer));
        let mut rows = vec![Vec::new(); ours.positions.len()];
        for (joints, weights) in (0..).map_while(|set| reader.read_joints(set).zip(reader.read_weights(set))) {
            for ((row, joints), weights) in rows.iter_mut().zip(joints.into_u16()).zip(weights.into_f32()) {
                row.extend(joints.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0));
            }
        }
        for (vertex, row) in rows.iter().enumerate() {
            let expected = if ours.influences.is_empty() { &[] } else { ours.influences.of(vertex) };
            assert_eq!(row.len(), expected.len());
            for (&(joint, weight), expected) in row.iter().zip(expected) {
                assert!(u32::from(joint) == expected.joint && (weight - expected.weight).abs() < 1e-6);
            }
        }
    }

    fn assert_morph_targets(&self, theirs: &gltf::Primitive, ours: &Primitive) {
        let reader = theirs.reader(|buffer| self.buffer(buffer));
        assert_eq!(reader.read_morph_targets().len(), ours.morph_deltas.len());
        for ((positions, normals, _), deltas) in reader.read_morph_targets().zip(&ours.morph_deltas) {
            let dense = |values: &[Vec3]| {
                let mut dense = vec![[0.0; 3]; ours.positions.len()];
                deltas.vertices.iter().zip(values).for_each(|(&vertex, &delta)| dense[vertex as usize] = delta.into());
                dense
            };
            // `collect` would ask for the length, which the crate's sparse iterator gets wrong at its end.
            let all = |mut values: gltf::accessor::Iter<[f32; 3]>| Vec::from_iter(std::iter::from_fn(|| values.next()));
            assert_eq!(all(positions.unwrap()), dense(&deltas.positions));
            assert_eq!(normals.map_or_else(|| dense(&[]), all), dense(&deltas.normals));
        }
    }

    fn assert_clip(&self, theirs: &gltf::Animation, ours: &Clip) {
        assert_eq!((theirs.name().unwrap_or_default(), theirs.channels().count()), (&*ours.name, ours.tracks.len()));
        for channel in theirs.channels() {
            let reader = channel.reader(|buffer| self.buffer(buffer));
            let (property, values): (_, Vec<f32>) = match reader.read_outputs().unwrap() {
                ReadOutputs::Translations(keys) => (Property::Translation, keys.flatten().collect()),
                ReadOutputs::Rotations(keys) => (Property::Rotation, keys.into_f32().flatten().collect()),
                ReadOutputs::Scales(keys) => (Property::Scale, keys.flatten().collect()),
                ReadOutputs::MorphTargetWeights(keys) => (Property::MorphWeights, keys.into_f32().collect()),
            };
            let interpolation = match channel.sampler().interpolation() {
                gltf::animation::Interpolation::Step => Interpolation::Step,
                gltf::animation::Interpolation::Linear => Interpolation::Linear,
                gltf::animation::Interpolation::CubicSpline => Interpolation::Cubic,
            };
            let target = (channel.target().node().index(), property);
            let track = ours.tracks.iter().find(|track| (track.node, track.property) == target).unwrap();
            assert_eq!(Vec::from_iter(reader.read_inputs().unwrap()), *track.times);
            assert_eq!((interpolation, &values), (track.interpolation, &track.values));
        }
    }

    fn assert_material(&self, theirs: &gltf::Material, ours: &Material, scene: &Scene) {
        let pbr = theirs.pbr_metallic_roughness();
        assert_eq!((theirs.name().unwrap_or_default(), theirs.double_sided()), (&*ours.name, ours.double_sided));
        assert_eq!((pbr.base_color_factor(), theirs.emissive_factor()), (ours.base_color.into(), ours.emissive.into()));
        assert_eq!((pbr.metallic_factor(), pbr.roughness_factor()), (ours.metallic, ours.roughness));
        let alpha_mode = match theirs.alpha_mode() {
            gltf::material::AlphaMode::Opaque => AlphaMode::Opaque,
            gltf::material::AlphaMode::Mask => AlphaMode::Mask(theirs.alpha_cutoff().unwrap_or(0.5)),
            gltf::material::AlphaMode::Blend => AlphaMode::Blend,
        };
        assert_eq!(alpha_mode, ours.alpha_mode);
        assert!(theirs.normal_texture().is_none_or(|map| map.scale() == ours.normal_scale));
        assert!(theirs.occlusion_texture().is_none_or(|map| map.strength() == ours.occlusion_strength));
        for (theirs, ours) in [
            (pbr.base_color_texture().map(|it| (it.texture(), it.tex_coord())), ours.base_color_texture),
            (
                pbr.metallic_roughness_texture().map(|it| (it.texture(), it.tex_coord())),
                ours.metallic_roughness_texture,
            ),
            (theirs.normal_texture().map(|it| (it.texture(), it.tex_coord())), ours.normal_texture),
            (theirs.occlusion_texture().map(|it| (it.texture(), it.tex_coord())), ours.occlusion_texture),
            (theirs.emissive_texture().map(|it| (it.texture(), it.tex_coord())), ours.emissive_texture),
        ] {
            let found = theirs.map(|(texture, uv_set)| (self.image(&texture), uv_set as usize, wrap_modes(&texture)));
            assert_eq!(found, ours.map(|it| (&*scene.images[it.image].bytes, it.uv_set, it.sampler.wrap)));
        }
    }

    fn image(&self, texture: &gltf::Texture) -> &[u8] {
        match texture.source().source() {
            gltf::image::Source::View { view, .. } => {
                &self.buffer(view.buffer()).unwrap()[view.offset()..][..view.length()]
            }
            gltf::image::Source::Uri { uri, .. } => self.side_file(uri),
        }
    }
}

fn wrap_modes(texture: &gltf::Texture) -> [Wrap; 2] {
    [texture.sampler().wrap_s(), texture.sampler().wrap_t()].map(|mode| match mode {
        gltf::texture::WrappingMode::Repeat => Wrap::Repeat,
        gltf::texture::WrappingMode::ClampToEdge => Wrap::Clamp,
        gltf::texture::WrappingMode::MirroredRepeat => Wrap::Mirror,
    })
}

/// In both containers.
fn assert_reads_back(scene: &Scene) {
    for name in ["out.glb", "my hero #1.gltf"] {
        let mut files = export::to_bytes(scene, name, &ExportOptions::default()).unwrap().value;
        let read = ReadBack { gltf: Gltf::from_slice(&files.pop().unwrap().bytes).unwrap(), files };
        let gltf = &read.gltf;
        read.assert_hierarchy(scene);
        read.assert_skins(scene);
        assert_eq!(
            [gltf.meshes().len(), gltf.animations().len(), gltf.materials().len()],
            [scene.meshes.len(), scene.clips.len(), scene.materials.len()]
        );
        gltf.meshes().zip(&scene.meshes).for_each(|(theirs, ours)| read.assert_mesh(&theirs, ours));
        gltf.animations().zip(&scene.clips).for_each(|(theirs, ours)| read.assert_clip(&theirs, ours));
        gltf.materials().zip(&scene.materials).for_each(|(theirs, ours)| read.assert_material(&theirs, ours, scene));
    }
}

#[test]
fn the_samples_read_back() {
    for name in ["body.fbx", "body.glb", "jacket.glb", "trousers.fbx", "walk.fbx", "walk.glb", "greetings.glb"] {
        assert_reads_back(&sample_scene(name));
    }
}

#[test]
fn every_property_and_interpolation_reads_back() {
    let mut scene = waving_flag();
    let mut spline = track(1, Property::Translation, &[[0.0; 3], [1.0, 2.0, 3.0]]);
    (spline.interpolation, spline.values) = (Interpolation::Cubic, (0..18).map(|number| number as f32).collect());
    let mut steps = track(2, Property::Scale, &[[1.0; 3], [2.0, 1.0, 0.5], [-1.0; 3]]);
    steps.interpolation = Interpolation::Step;
    let morphs = track(0, Property::MorphWeights, &[[0.0, 1.0], [0.5, 0.25]]);
    scene.clips.push(clip("all", vec![spline, steps, morphs, quarter_turn(1, Vec3::X)]));
    assert_reads_back(&scene);
}

#[test]
fn every_material_input_and_vertex_attribute_reads_back() {
    let mut scene = rigid((0..3).map(|x| square(x as f32)).collect());
    let formats = [ImageFormat::Png, ImageFormat::Jpeg];
    scene.images = formats.map(|format| Image::new("red & blue", red_pixel(format)).unwrap()).into();
    let mut wrapped = Texture::new(1);
    (wrapped.uv_set, wrapped.sampler.wrap) = (1, [Wrap::Clamp, Wrap::Mirror]);
    let alpha_modes = [AlphaMode::Opaque, AlphaMode::Mask(0.25), AlphaMode::Blend];
    let topologies = [Topology::Triangles, Topology::Lines, Topology::Points];
    for (index, primitive) in scene.meshes[0].primitives.iter_mut().enumerate() {
        (primitive.material, primitive.topology) = (Some(index), topologies[index]);
        (primitive.normals, primitive.tangents) = (vec![Vec3::Z; 4], vec![Vec3::X.extend(-1.0); 4]);
        primitive.uv_sets.push(vec![Vec2::new(0.5, 2.0); 4]);
        primitive.color_sets.push(vec![Vec4::new(0.1, 0.2, 0.3, 0.4); 4]);
        let mut material = Material::default();
        (material.alpha_mode, material.double_sided) = (alpha_modes[index], index == 1);
        (material.base_color, material.emissive) = (Vec4::new(0.9, 0.8, 0.7, 0.6), Vec3::new(0.1, 0.0, 0.3));
        (material.metallic, material.roughness, material.normal_scale, material.occlusion_strength) =
            (0.2, 0.3, 2.0, 0.4);
        (material.base_color_texture, material.normal_texture) = (Some(Texture::new(0)), Some(wrapped));
        (material.occlusion_texture, material.emissive_texture) = (Some(Texture::new(1)), Some(wrapped));
        material.metallic_roughness_texture = (index == 2).then_some(wrapped);
        scene.materials.push(material);
    }
    assert_reads_back(&scene);
}

#[test]
fn indices_past_16_bits_read_back() {
    let mut primitive = Primitive::default();
    primitive.positions = (0..65_536).map(|x| Vec3::X * x as f32).collect();
    primitive.indices = vec![0, 1, 65_535];
    assert_reads_back(&rigid(vec![primitive]));
}

proptest! {
    #![proptest_config(seeded(12))]

    // More than 256 joints need wider indices, and more than four influences a second set.
    #[test]
    fn any_skeleton_and_weights_read_back(
        joints in prop_oneof![2..12_usize, 257..300_usize],
        rows in prop::collection::vec(prop::collection::vec((0..12_usize, 0.01..1.0_f32), 1..10), 4),
        axis in prop::array::uniform3(-3.0..3.0_f32),
    ) {
        let mut scene = flag();
        for joint in 2..joints {
            let bone = add_bone(&mut scene, &format!("bone {joint}"), Some(1 + joint / 2));
            scene.nodes[bone].rest = trs(axis.into(), Quat::from_scaled_axis(axis.into()), Vec3::new(1.0, -2.0, 0.5));
            scene.skins[0].push(bone, DAffine3::from_translation(DVec3::Y * joint as f64));
        }
        let influence = |(back, weight): (usize, f32)| Influence { joint: (joints - 1).saturating_sub(back) as u32, weight };
        scene.meshes[0].primitives[0].influences = Influences::from_vertices(rows.into_iter().map(|row| row.into_iter().map(influence)));
        assert_reads_back(&scene);
    }
}
