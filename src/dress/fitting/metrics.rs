//! Measures poke-through and holes in a dressed character.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};
use sinew_core::geometry::bvh::bounds;
use sinew_core::geometry::depth::DepthImage;
use sinew_core::geometry::sphere::spiral;
use sinew_core::model::{NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::body_surface::{BodySurface, MAX_CLOTH_DISTANCE, MAX_POKE_DEPTH, SkinAndCloth, normal_ray};
use super::report::{MotionFit, WorstPoke};
use super::welded_mesh::{PointInfluences, WeldedMesh};

/// Skin that is outside cloth by less than this fraction of the body's size, 2 mm on a person, is not counted.
const MIN_POKE_DEPTH: f32 = 0.001;
/// Depth images per pose, spread over a sphere. Each pose is seen from other directions.
const VIEW_COUNT: usize = 12;
/// The side of each depth image. A pixel is about 5 mm of a person.
const DEPTH_IMAGE_SIDE: usize = 384;

pub(super) struct FitMetrics<'a> {
    scene: &'a Scene,
    body: &'a BodySurface,
    garments: WeldedMesh,
    influences: Vec<PointInfluences>,
    /// Per triangle of the body.
    is_hidden: Vec<bool>,
    /// The triangles that are under cloth or poke through it in the bind pose, with their areas.
    clothed: Vec<(usize, f64)>,
}

#[derive(Default)]
struct PoseMetrics {
    poking_area: f64,
    /// A depth and its triangle.
    deepest: Option<(f32, usize)>,
    /// In pixels, by the bone that moves the missing skin.
    holes: BTreeMap<NodeId, usize>,
    character_pixels: usize,
}

impl<'a> FitMetrics<'a> {
    pub(super) fn new(scene: &'a Scene, body: &'a BodySurface, parts: &[NodeId]) -> Self {
        let pose = body.bind_pose(scene);
        let garments = WeldedMesh::new(scene, parts, &pose).without_covered(scene);
        let covers: Vec<_> = parts.iter().flat_map(|&part| &scene.nodes[part].covers).collect();
        let is_covered = |(node, triangle): &(NodeId, u32)| {
            covers.iter().any(|cover| cover.node == *node && cover.triangles.binary_search(triangle).is_ok())
        };
        let (skin, cloth) = (&body.mesh.shell(scene, &pose), &garments.shell(scene, &pose));
        let layers = SkinAndCloth { skin, cloth, size: body.size };
        let clothed_area = |triangle: usize| {
            let ray = normal_ray(skin.centre(triangle), skin.face_normals[triangle])?;
            layers
                .cloth_along(ray, MAX_CLOTH_DISTANCE, |_| true)
                .or_else(|| layers.cloth_under(ray, MAX_POKE_DEPTH, |_| true))?;
            Some((triangle, f64::from(skin.area(triangle))))
        };
        let clothed = (0..skin.triangles.len()).par_flat_map(clothed_area);
        Self {
            scene,
            body,
            garments,
            influences: body.mesh.influences(scene),
            is_hidden: body.mesh.sources.iter().map(is_covered).collect(),
            clothed,
        }
    }

    pub(super) fn hidden_count(&self) -> usize {
        self.is_hidden.iter().filter(|hidden| **hidden).count()
    }

    /// Each pose comes with its time in the clip, if there is one.
    pub(super) fn measure(&self, clip: Option<String>, poses: &[(Option<f64>, Pose)]) -> MotionFit {
        let per_pose: Vec<_> = poses.iter().enumerate().par_map(|(index, (_, pose))| self.measure_pose(pose, index));
        let percent = |part: f64, whole: f64| if whole > 0.0 { 100.0 * part / whole } else { 0.0 };
        let total = |of: fn(&PoseMetrics) -> f64| per_pose.iter().map(of).fold(0.0, |sum, value| sum + value);
        let poking_area = total(|measured| measured.poking_area) / poses.len() as f64;
        let pokes =
            per_pose.iter().zip(poses).filter_map(|(measured, (seconds, _))| Some((measured.deepest?, *seconds)));
        let worst = pokes.max_by(|a, b| a.0.0.total_cmp(&b.0.0)).map(|((depth, triangle), seconds)| {
            let strongest = self.bone_at(self.body.mesh.triangles[triangle][0]);
            WorstPoke { depth_metres: depth.into(), bone: self.scene.node_label(strongest), seconds }
        });
        let mut holes = BTreeMap::<NodeId, usize>::new();
        per_pose
            .iter()
            .flat_map(|measured| &measured.holes)
            .for_each(|(&bone, count)| *holes.entry(bone).or_default() += count);
        MotionFit {
            most_holes_at: holes.iter().max_by_key(|(_, count)| **count).map(|(&bone, _)| self.scene.node_label(bone)),
            clip,
            cloth_through_percent: 0.0,
            cloth_through: None,
            poses: poses.len(),
            poke_through_percent: percent(poking_area, self.clothed.iter().map(|entry| entry.1).sum()),
            poke_through_square_metres: poking_area,
            worst,
            holes_percent: percent(holes.values().sum::<usize>() as f64, total(|r| r.character_pixels as f64)),
        }
    }

    fn bone_at(&self, point: u32) -> NodeId {
        self.influences[point as usize][0].0
    }

    fn measure_pose(&self, pose: &Pose, index: usize) -> PoseMetrics {
        let (skin, cloth) = (&self.body.mesh.shell(self.scene, pose), &self.garments.shell(self.scene, pose));
        let (layers, mut measured) = (SkinAndCloth { skin, cloth, size: self.body.size }, PoseMetrics::default());
        for &(triangle, area) in self.clothed.iter().filter(|(triangle, _)| !self.is_hidden[*triangle]) {
            let Some(ray) = normal_ray(skin.centre(triangle), skin.face_normals[triangle]) else { continue };
            let depth = layers.poked(ray).map_or(0.0, |hit| hit.distance);
            if depth > MIN_POKE_DEPTH * layers.size {
                measured.poking_area += area;
                measured.deepest = measured.deepest.filter(|deepest| deepest.0 >= depth).or(Some((depth, triangle)));
            }
        }
        if self.is_hidden.contains(&true) {
            self.count_holes(&layers, index, &mut measured);
        }
        measured
    }

    /// A hole is a pixel that would show hidden skin, and shows the background or the back of a face instead.
    fn count_holes(&self, &SkinAndCloth { skin, cloth, .. }: &SkinAndCloth, index: usize, measured: &mut PoseMetrics) {
        let points = [&skin.points[..], &cloth.points].concat();
        let (mut hidden, mut shown) = (Vec::new(), Vec::new());
        for (&corners, &is_hidden) in skin.triangles.iter().zip(&self.is_hidden) {
            if is_hidden { hidden.push(corners) } else { shown.push(corners) }
        }
        let opaque = cloth.triangles.iter().zip(&self.garments.is_opaque).filter(|(_, is_opaque)| **is_opaque);
        shown.extend(opaque.map(|(corners, _)| corners.map(|corner| corner + skin.points.len() as u32)));

        for towards_viewer in spiral(VIEW_COUNT, -1.0..1.0, index as f32) {
            let world_to_view = Quat::from_rotation_arc(towards_viewer.normalize(), Vec3::Z);
            let mut in_view: Vec<_> = points.iter().map(|&point| world_to_view * point).collect();
            let [min, max] = bounds(in_view.iter().copied());
            let scale = (DEPTH_IMAGE_SIDE - 2) as f32 / (max - min).truncate().max_element();
            in_view.iter_mut().for_each(|point| *point = (*point - min) * scale + 0.5);
            let [removed, remaining] =
                [&hidden, &shown].map(|triangles| DepthImage::of(DEPTH_IMAGE_SIDE, &in_view, triangles));
            for (removed, remaining) in removed.pixels.iter().zip(&remaining.pixels) {
                measured.character_pixels += usize::from(removed.is_drawn() || remaining.is_drawn());
                if removed.faces_viewer && removed.height > remaining.height && !remaining.faces_viewer {
                    *measured.holes.entry(self.bone_at(removed.point)).or_default() += 1;
                }
            }
        }
    }
}
