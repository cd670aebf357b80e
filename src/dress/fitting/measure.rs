//! Measures poke-through and holes in a dressed character.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};
use sinew_core::geometry::bvh::bounds;
use sinew_core::geometry::depth::DepthImage;
use sinew_core::geometry::sphere::spiral;
use sinew_core::model::{NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::report::{MotionFit, WorstPoke};
use super::surface::{Pulls, Surface};
use super::wearer::{Layers, POKE_DEPTH, REACH, Wearer, outwards};

/// Skin that is outside cloth by less than this share of the body's size does not count as poking through.
const GRAZE: f32 = 0.001;
/// Pictures per pose. Each pose is seen from other directions.
const VIEWS: usize = 12;
const PIXELS: usize = 384;

pub(super) struct Gauge<'a> {
    scene: &'a Scene,
    wearer: &'a Wearer,
    garments: Surface,
    pulls: Vec<Pulls>,
    /// Per triangle of the body.
    is_hidden: Vec<bool>,
    /// The triangles that are under cloth or poke through it in the bind pose, with their areas.
    clothed: Vec<(usize, f64)>,
}

#[derive(Default)]
struct Reading {
    poking_area: f64,
    /// A depth and its triangle.
    deepest: Option<(f32, usize)>,
    /// In pixels, by the bone that moves the missing skin.
    holes: BTreeMap<NodeId, usize>,
    character_pixels: usize,
}

impl<'a> Gauge<'a> {
    pub(super) fn new(scene: &'a Scene, wearer: &'a Wearer, parts: &[NodeId]) -> Self {
        let (body, pose) = (&wearer.surface, wearer.standing(scene));
        let garments = Surface::new(scene, parts, &pose);
        let covers: Vec<_> = parts.iter().flat_map(|&part| &scene.nodes[part].covers).collect();
        let is_covered = |(node, triangle): &(NodeId, u32)| {
            covers.iter().any(|cover| cover.node == *node && cover.triangles.binary_search(triangle).is_ok())
        };
        let (skin, cloth) = (&body.shell(scene, &pose), &garments.shell(scene, &pose));
        let layers = Layers { skin, cloth, size: wearer.size };
        let clothed_area = |triangle: usize| {
            let ray = outwards(skin.centre(triangle), skin.face_normals[triangle])?;
            layers.cloth_along(ray, REACH, |_| true).or_else(|| layers.cloth_under(ray, POKE_DEPTH, |_| true))?;
            Some((triangle, f64::from(skin.area(triangle))))
        };
        let clothed = (0..skin.triangles.len()).par_flat_map(clothed_area);
        Self {
            scene,
            wearer,
            garments,
            pulls: body.pulls(scene),
            is_hidden: body.sources.iter().map(is_covered).collect(),
            clothed,
        }
    }

    pub(super) fn hidden_count(&self) -> usize {
        self.is_hidden.iter().filter(|hidden| **hidden).count()
    }

    /// Each pose comes with its time in the clip, if there is one.
    pub(super) fn measure(&self, clip: Option<String>, poses: &[(Option<f64>, Pose)]) -> MotionFit {
        let readings: Vec<_> = poses.iter().enumerate().par_map(|(index, (_, pose))| self.read(pose, index));
        let percent = |part: f64, whole: f64| if whole > 0.0 { 100.0 * part / whole } else { 0.0 };
        let total = |of: fn(&Reading) -> f64| readings.iter().map(of).fold(0.0, |sum, value| sum + value);
        let poking_area = total(|reading| reading.poking_area) / poses.len() as f64;
        let pokes = readings.iter().zip(poses).filter_map(|(reading, (seconds, _))| Some((reading.deepest?, *seconds)));
        let worst = pokes.max_by(|a, b| a.0.0.total_cmp(&b.0.0)).map(|((depth, triangle), seconds)| {
            let strongest = self.bone_at(self.wearer.surface.triangles[triangle][0]);
            WorstPoke { depth_metres: depth.into(), bone: self.scene.nodes[strongest].name.clone(), seconds }
        });
        let mut holes = BTreeMap::<NodeId, usize>::new();
        readings
            .iter()
            .flat_map(|reading| &reading.holes)
            .for_each(|(&bone, count)| *holes.entry(bone).or_default() += count);
        MotionFit {
            most_holes_at: holes
                .iter()
                .max_by_key(|(_, count)| **count)
                .map(|(&bone, _)| self.scene.nodes[bone].name.clone()),
            clip,
            poses: poses.len(),
            poke_through_percent: percent(poking_area, self.clothed.iter().map(|entry| entry.1).sum()),
            poke_through_square_metres: poking_area,
            worst,
            holes_percent: percent(holes.values().sum::<usize>() as f64, total(|r| r.character_pixels as f64)),
        }
    }

    fn bone_at(&self, point: u32) -> NodeId {
        self.pulls[point as usize][0].0
    }

    fn read(&self, pose: &Pose, index: usize) -> Reading {
        let (skin, cloth) = (&self.wearer.surface.shell(self.scene, pose), &self.garments.shell(self.scene, pose));
        let (layers, mut reading) = (Layers { skin, cloth, size: self.wearer.size }, Reading::default());
        for &(triangle, area) in self.clothed.iter().filter(|(triangle, _)| !self.is_hidden[*triangle]) {
            let Some(ray) = outwards(skin.centre(triangle), skin.face_normals[triangle]) else { continue };
            let depth = layers.poke_depth(ray).unwrap_or(0.0);
            if depth > GRAZE * layers.size {
                reading.poking_area += area;
                reading.deepest = reading.deepest.filter(|deepest| deepest.0 >= depth).or(Some((depth, triangle)));
            }
        }
        if self.is_hidden.contains(&true) {
            self.count_holes(&layers, index, &mut reading);
        }
        reading
    }

    /// A hole is a pixel that would show hidden skin, and shows the background or the back of a face instead.
    fn count_holes(&self, &Layers { skin, cloth, .. }: &Layers, index: usize, reading: &mut Reading) {
        let points = [&skin.points[..], &cloth.points].concat();
        let (mut hidden, mut shown) = (Vec::new(), Vec::new());
        for (&corners, &is_hidden) in skin.triangles.iter().zip(&self.is_hidden) {
            if is_hidden { hidden.push(corners) } else { shown.push(corners) }
        }
        let opaque = cloth.triangles.iter().zip(&self.garments.is_opaque).filter(|(_, is_opaque)| **is_opaque);
        shown.extend(opaque.map(|(corners, _)| corners.map(|corner| corner + skin.points.len() as u32)));

        for towards_viewer in spiral(VIEWS, -1.0..1.0, index as f32) {
            let world_to_view = Quat::from_rotation_arc(towards_viewer.normalize(), Vec3::Z);
            let mut in_view: Vec<_> = points.iter().map(|&point| world_to_view * point).collect();
            let [low, high] = bounds(in_view.iter().copied());
            let scale = (PIXELS - 2) as f32 / (high - low).truncate().max_element();
            in_view.iter_mut().for_each(|point| *point = (*point - low) * scale + 0.5);
            let [gone, left] = [&hidden, &shown].map(|triangles| DepthImage::of(PIXELS, &in_view, triangles));
            for (gone, left) in gone.pixels.iter().zip(&left.pixels) {
                reading.character_pixels += usize::from(gone.is_drawn() || left.is_drawn());
                if gone.faces_viewer && gone.height > left.height && !left.faces_viewer {
                    *reading.holes.entry(self.bone_at(gone.point)).or_default() += 1;
                }
            }
        }
    }
}
