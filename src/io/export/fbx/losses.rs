//! Says what an FBX file cannot hold of a scene.

use glam::Vec3;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{AlphaMode, Json, Material, Mesh, MorphClass, Scene, Topology, Wrap};

use super::materials::can_embed;
use super::nodes::user_property;
use super::{FRAME_RATE_TOLERANCE, takes};
use crate::export::losses::{Losses, named};

/// `is_one_file` says whether the clips share a file.
pub(super) fn warnings(scene: &Scene, is_one_file: bool) -> Vec<Diagnostic> {
    let mut losses = Losses::default();
    losses.of_nodes(scene);
    losses.of_meshes(scene);
    losses.of_materials(scene);
    losses.of_clips(scene, is_one_file);
    losses.of_names(scene);
    losses.0
}

impl Losses {
    fn of_nodes(&mut self, scene: &Scene) {
        let cameras_and_lights = named!(scene.nodes, |node| node.camera.is_some() || node.light.is_some());
        self.note("fbx-camera-or-light-dropped", "cameras and lights become empty nodes", cameras_and_lights);

        let is_representable = |extras: &Json| {
            extras.as_object().is_some_and(|all| all.iter().all(|(name, value)| user_property(name, value).is_some()))
        };
        let has_extras = |mesh: &&Mesh| mesh.extras.is_some() || mesh.primitives.iter().any(|p| p.extras.is_some());
        let owners = named!(scene.nodes, |node| node.extras.as_ref().is_some_and(|extras| !is_representable(extras)))
            .chain(named!(scene.meshes, has_extras))
            .chain(named!(scene.materials, |material| material.extras.is_some()))
            .chain(named!(scene.clips, |clip| clip.extras.is_some()))
            .chain(scene.extras.iter().chain(&scene.metadata).take(1).map(|_| "the scene"));
        self.note("fbx-user-data-dropped", "user data other than plain values on nodes is left out", owners);

        let expressions =
            scene.meshes.iter().flat_map(|mesh| named!(mesh.morphs, |morph| morph.class == MorphClass::Expression));
        let tagged = named!(scene.materials, |material| material.is_skin)
            .chain(expressions)
            .chain(named!(scene.nodes, |node| node.role.is_some()));
        self.note("fbx-tags-dropped", "FBX cannot mark skin materials, expressions or humanoid roles", tagged);
    }

    fn of_meshes(&mut self, scene: &Scene) {
        let not_triangles =
            named!(scene.meshes, |mesh| mesh.primitives.iter().any(|p| p.topology != Topology::Triangles));
        self.note("fbx-geometry-dropped", "lines and points are left out", not_triangles);
        let with_tangent_deltas = named!(scene.meshes, |mesh| {
            mesh.primitives
                .iter()
                .flat_map(|primitive| &primitive.morph_deltas)
                .any(|deltas| !deltas.tangents.is_empty())
        });
        self.note("fbx-geometry-dropped", "blend shapes no longer change tangents", with_tangent_deltas);
    }

    fn of_materials(&mut self, scene: &Scene) {
        let images = named!(scene.images, |image| !can_embed(image));
        self.note("fbx-texture-dropped", "images that are not PNG or JPEG are left out", images);
        let physical = named!(scene.materials, |material| {
            material.metallic_roughness_texture.is_some() || material.occlusion_texture.is_some()
        });
        self.note("fbx-texture-dropped", "metallic-roughness and occlusion textures are left out", physical);

        let varied =
            named!(scene.meshes, |mesh| mesh.primitives.iter().any(|primitive| !primitive.variants.is_empty()));
        self.note("fbx-material-approximated", "material variants are left out", varied);

        type Test = fn(&Material) -> bool;
        let approximations: [(&str, Test); 6] = [
            ("material extensions are left out", |material| {
                material.extensions.len() > usize::from(material.emissive_strength() != 1.0)
                    || !material.lower_details.is_empty()
            }),
            ("metalness becomes Phong reflectivity", |material| material.metallic > 0.0),
            ("an alpha cut-off becomes blending", |material| matches!(material.alpha_mode, AlphaMode::Mask(_))),
            ("FBX materials cannot be double-sided", |material| material.double_sided),
            ("mirrored textures repeat instead", |material| {
                material.textures().any(|texture| texture.sampler.wrap.contains(&Wrap::Mirror))
            }),
            ("most FBX readers ignore the colour that tints a texture", |material| {
                (material.base_color_texture.is_some() && material.base_color.truncate() != Vec3::ONE)
                    || (material.emissive_texture.is_some() && material.emissive != Vec3::ONE)
            }),
        ];
        for (what, applies) in approximations {
            self.note("fbx-material-approximated", what, named!(scene.materials, |material| applies(material)));
        }
    }

    fn of_clips(&mut self, scene: &Scene, is_one_file: bool) {
        let annotated = named!(scene.clips, |clip| !clip.curves.is_empty() || !clip.events.is_empty());
        self.note("fbx-clip-data-dropped", "named curves and events are left out", annotated);
        let rate = takes::frame_rate(scene);
        let slower = named!(scene.clips, |clip| is_one_file
            && clip.duration > 0.0
            && rate - clip.frame_rate > FRAME_RATE_TOLERANCE);
        let what = format!(
            "an FBX file has one frame rate, so these clips keep their timing but count {rate} frames a second"
        );
        self.note("fbx-frame-rate-changed", &what, slower);
    }

    fn of_names(&mut self, scene: &Scene) {
        let take_names = takes::names(scene);
        let renamed =
            scene.clips.iter().zip(&take_names).filter(|(clip, name)| !clip.name.is_empty() && clip.name != **name);
        self.note(
            "fbx-name-changed",
            "takes need distinct, plain names, and got these",
            renamed.map(|(_, name)| &**name),
        );
        let names = (scene.nodes.iter().map(|node| &node.name))
            .chain(scene.materials.iter().map(|material| &material.name))
            .chain(
                scene.meshes.iter().flat_map(|mesh| mesh.morphs.iter().map(|morph| &morph.name).chain([&mesh.name])),
            );
        let with_nul = names.map(String::as_str).filter(|name| name.contains('\0'));
        self.note("fbx-name-changed", "a NUL in a name becomes U+FFFD", with_nul);
    }
}
