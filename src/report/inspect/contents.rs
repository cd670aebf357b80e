use std::fmt;

use glam::DVec3;
use serde::Serialize;
use sinew_core::diagnostic::{listed, printable};
use sinew_core::model::{Clip, Material, Mesh, NodeId, Primitive, Scene, Skin};

/// In metres. The text shows three decimals, so a smaller gap would read as none.
const NEGLIGIBLE_BIND_GAP: f64 = 1e-3;

/// What a scene holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Contents {
    /// How many nodes there are.
    pub nodes: usize,
    /// How many of them are bones.
    pub bones: usize,
    /// The size of the bounding box of its meshes at rest, or of its nodes if it has none, in metres.
    pub size: [f32; 3],
    /// One per node that shows a mesh.
    pub meshes: Vec<MeshSummary>,
    /// Its skins.
    pub skins: Vec<SkinSummary>,
    /// Its clips.
    pub clips: Vec<ClipSummary>,
    /// Its materials.
    pub materials: Vec<MaterialSummary>,
    /// The images that they use.
    pub images: Vec<ImageSummary>,
}

/// A mesh on a node.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct MeshSummary {
    /// The node's name.
    pub name: String,
    pub vertices: usize,
    pub triangles: usize,
    /// An index into [`Contents::skins`].
    pub skin: Option<usize>,
    /// The most joints that any vertex has.
    pub max_influences: usize,
    pub uv_sets: usize,
    pub color_sets: usize,
    pub morphs: Vec<String>,
    pub materials: Vec<String>,
}

/// A skin.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct SkinSummary {
    pub name: String,
    /// The joint of each cluster, in the file's order.
    pub clusters: Vec<String>,
    /// The farthest that a joint rests from where it was bound; 0 if the rest pose is the bind pose.
    pub rest_to_bind_metres: f64,
}

/// A clip. Times are in seconds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ClipSummary {
    pub name: String,
    pub start: f64,
    pub duration: f64,
    pub frame_rate: f64,
    pub animated_nodes: usize,
    pub tracks: usize,
    pub keys: usize,
    pub curves: Vec<String>,
    pub events: Vec<String>,
}

/// A material.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct MaterialSummary {
    pub name: String,
    /// Linear RGBA.
    pub base_color: [f32; 4],
    pub metallic: f32,
    pub roughness: f32,
    /// Indices into [`Contents::images`].
    pub images: Vec<usize>,
}

/// An image.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ImageSummary {
    pub name: String,
    /// Its usual file extension.
    pub format: &'static str,
    pub bytes: usize,
}

impl Contents {
    /// Describes a scene.
    pub fn of(scene: &Scene) -> Self {
        let pose = scene.rest_pose();
        let node_to_world = scene.node_to_world(&pose);
        let mut points: Vec<_> =
            (0..scene.nodes.len()).flat_map(|id| scene.posed_vertices(id, &pose, &node_to_world)).collect();
        if points.is_empty() {
            points.extend(node_to_world.iter().map(|matrix| matrix.translation));
        }
        let corner = |pick: fn(DVec3, DVec3) -> DVec3| points.iter().copied().reduce(pick).unwrap_or_default();
        let skin = |skin: &Skin| SkinSummary {
            name: skin.name.clone(),
            clusters: skin.joints.iter().map(|&joint| scene.nodes[joint].name.clone()).collect(),
            rest_to_bind_metres: skin
                .bind_pose()
                .map(|(joint, bound)| bound.translation.distance(node_to_world[joint].translation))
                .fold(0.0, f64::max),
        };
        let images = scene.images.iter();
        Self {
            nodes: scene.nodes.len(),
            bones: scene.bone_mask().into_iter().filter(|&is_bone| is_bone).count(),
            size: (corner(DVec3::max) - corner(DVec3::min)).as_vec3().into(),
            meshes: scene.mesh_instances().map(|(node, mesh, _)| MeshSummary::of(scene, node, mesh)).collect(),
            skins: scene.skins.iter().map(skin).collect(),
            clips: scene.clips.iter().map(ClipSummary::of).collect(),
            materials: scene.materials.iter().map(MaterialSummary::of).collect(),
            images: images
                .map(|i| ImageSummary { name: i.name.clone(), format: i.format.extension(), bytes: i.bytes.len() })
                .collect(),
        }
    }
}

impl MeshSummary {
    fn of(scene: &Scene, node: NodeId, mesh: &Mesh) -> Self {
        let each = |count: fn(&Primitive) -> usize| mesh.primitives.iter().map(count);
        Self {
            name: scene.nodes[node].name.clone(),
            vertices: mesh.vertex_count(),
            triangles: mesh.triangle_count(),
            skin: scene.nodes[node].skin,
            max_influences: each(|primitive| primitive.influences.per_vertex).max().unwrap_or(0),
            uv_sets: each(|primitive| primitive.uv_sets.len()).max().unwrap_or(0),
            color_sets: each(|primitive| primitive.color_sets.len()).max().unwrap_or(0),
            morphs: mesh.morphs.iter().map(|morph| morph.name.clone()).collect(),
            materials: mesh.primitives.iter().filter_map(|p| Some(scene.materials[p.material?].name.clone())).collect(),
        }
    }

    fn line(&self) -> String {
        let parts = [
            Some(format!("{} vertices, {} triangles", self.vertices, self.triangles)),
            self.skin.map(|skin| format!("skin {skin}, up to {} influences", self.max_influences)),
            (!self.materials.is_empty()).then(|| format!("materials {}", listed(&self.materials))),
            (!self.morphs.is_empty()).then(|| format!("morphs {}", listed(&self.morphs))),
        ];
        format!("`{}`: {}", self.name, parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

impl SkinSummary {
    fn line(&self, index: usize) -> String {
        let pose = match self.rest_to_bind_metres {
            ..NEGLIGIBLE_BIND_GAP => "the rest pose is the bind pose".to_owned(),
            gap => format!("joints rest up to {gap:.3} m from the bind pose"),
        };
        let name = if self.name.is_empty() { String::new() } else { format!(" `{}`", self.name) };
        format!("skin {index}{name}: {} clusters; {pose}", self.clusters.len())
    }
}

impl ClipSummary {
    fn of(clip: &Clip) -> Self {
        Self {
            name: clip.name.clone(),
            start: clip.start,
            duration: clip.duration,
            frame_rate: clip.frame_rate,
            animated_nodes: clip.tracks.iter().map(|track| track.node).collect::<rustc_hash::FxHashSet<_>>().len(),
            tracks: clip.tracks.len(),
            keys: clip.key_count(),
            curves: clip.curves.iter().map(|curve| curve.name.clone()).collect(),
            events: clip.events.iter().map(|event| event.name.clone()).collect(),
        }
    }

    fn line(&self) -> String {
        let Self { name, duration, frame_rate, animated_nodes, keys, .. } = self;
        let start = if self.start > 0.0 { format!(" from {:.3} s", self.start) } else { String::new() };
        let rate = (frame_rate * 1e3).round() / 1e3;
        format!("`{name}`: {duration:.3} s{start} at {rate} fps; {animated_nodes} nodes move, {keys} keys")
    }
}

impl MaterialSummary {
    fn of(material: &Material) -> Self {
        Self {
            name: material.name.clone(),
            base_color: material.base_color.into(),
            metallic: material.metallic,
            roughness: material.roughness,
            images: material.textures().map(|texture| texture.image).collect(),
        }
    }

    fn line(&self, images: &[ImageSummary]) -> String {
        let Self { name, base_color, metallic, roughness, .. } = self;
        let textures = listed(self.images.iter().map(|&image| &images[image].name));
        format!(
            "`{name}`: colour {base_color:.2?}, metallic {metallic:.2}, roughness {roughness:.2}; textures: {textures}"
        )
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.size;
        writeln!(out, "{} nodes, {} bones; {x:.3} m wide, {y:.3} m tall, {z:.3} m deep", self.nodes, self.bones)?;
        let sections: [(_, Vec<_>); 5] = [
            ("meshes", self.meshes.iter().map(MeshSummary::line).collect()),
            ("skins", self.skins.iter().enumerate().map(|(index, skin)| skin.line(index)).collect()),
            ("clips", self.clips.iter().map(ClipSummary::line).collect()),
            ("materials", self.materials.iter().map(|material| material.line(&self.images)).collect()),
            ("images", self.images.iter().map(|i| format!("`{}`: {}, {} bytes", i.name, i.format, i.bytes)).collect()),
        ];
        for (title, lines) in sections {
            writeln!(out, "{title}: {}", lines.len())?;
            lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        }
        Ok(())
    }
}
