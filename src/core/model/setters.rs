//! Chained setters. The model's types may gain fields, so no other crate can write them as literals.

use std::sync::Arc;

use glam::{DAffine3, Mat4, Vec3, Vec4};

use super::*;

macro_rules! setters {
    ($type:ty { $($method:ident => $field:ident: $value:ty,)* }) => {
        #[doc(hidden)]
        impl $type {
            $(
                #[must_use]
                #[inline]
                pub fn $method(mut self, $field: $value) -> Self {
                    self.$field = $field;
                    self
                }
            )*
        }
    };
}

setters!(Scene {
    with_nodes => nodes: Vec<Node>,
    with_clips => clips: Vec<Clip>,
    with_copyright => copyright: Option<String>,
    with_extras => extras: Option<Json>,
    with_sources => sources: Vec<std::path::PathBuf>,
});

setters!(Node {
    with_name => name: String,
    with_kind => kind: NodeKind,
    with_role => role: Option<Role>,
    with_mesh => mesh: Option<usize>,
    with_skin => skin: Option<usize>,
    with_morph_weights => morph_weights: Vec<f32>,
    with_camera => camera: Option<Json>,
    with_light => light: Option<Json>,
    with_extras => extras: Option<Json>,
});

setters!(Mesh {
    with_name => name: String,
    with_primitives => primitives: Vec<Primitive>,
    with_morphs => morphs: Vec<Morph>,
    with_source_to_mesh => source_to_mesh: DAffine3,
    with_extras => extras: Option<Json>,
});

setters!(Morph {
    with_weight => weight: f32,
    with_class => class: MorphClass,
});

setters!(Primitive {
    with_indices => indices: Vec<u32>,
    with_positions => positions: Vec<Vec3>,
    with_extras => extras: Option<Json>,
});

setters!(Skin {
    with_name => name: String,
    with_joints => joints: Vec<NodeId>,
    with_mesh_to_joint => mesh_to_joint: Vec<Mat4>,
    with_mesh_to_world_at_bind => mesh_to_world_at_bind: DAffine3,
});

setters!(Material {
    with_name => name: String,
    with_base_color => base_color: Vec4,
    with_metallic => metallic: f32,
    with_roughness => roughness: f32,
    with_double_sided => double_sided: bool,
    with_extras => extras: Option<Json>,
});

setters!(Texture {
    with_image => image: usize,
    with_uv_set => uv_set: usize,
    with_sampler => sampler: Sampler,
    with_transform => transform: Option<UvTransform>,
});

setters!(Sampler {
    with_wrap => wrap: [Wrap; 2],
    with_mag_filter => mag_filter: Option<u32>,
    with_min_filter => min_filter: Option<u32>,
});

setters!(Image {
    with_name => name: String,
});

setters!(Clip {
    with_name => name: String,
    with_tracks => tracks: Vec<Track>,
    with_extras => extras: Option<Json>,
});

setters!(Track {
    with_node => node: NodeId,
    with_interpolation => interpolation: Interpolation,
    with_times => times: Arc<[f32]>,
    with_values => values: Vec<f32>,
});

setters!(Pose {
    with_node_to_parent => node_to_parent: Vec<Transform>,
    with_morph_weights => morph_weights: Vec<Vec<f32>>,
});
