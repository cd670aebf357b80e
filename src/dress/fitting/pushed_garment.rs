//! A garment while it is being pushed out: which skin each point follows, and where it lacks clearance.

use glam::Vec3;
use sinew_core::geometry::bvh::{Closest, Ray};
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::binding::{RigidIslands, closest_points};
use super::body_surface::{MAX_CLOTH_DISTANCE, SkinAndCloth, normal_ray};
use super::push::MAX_PUSH_DEPTH;
use super::refit::max_length;
use super::welded_mesh::{PointInfluences, WeldedMesh, shared_weight};

// Lengths are fractions of the body's size.

/// Cloth may stay buried under a layer that is within this distance of the skin, as the roots of hair are.
const THIN_LAYER_HEIGHT: f32 = 0.01;
/// Cloth this far from the skin follows half of its inflation, so that a loose skirt or cape is left alone.
const FALLOFF_DISTANCE: f32 = 0.05;
/// The radius over which the cloth's displacements are smoothed, which evens out jumps between anchors.
const CLOTH_BLUR_RADIUS: f32 = 0.004;

/// The margin is at most this fraction of the thickness of a thin part of the body, so that gloves keep their fingers.
const MARGIN_PER_THICKNESS: f32 = 0.08;
/// The most that one local lift moves cloth, as a fraction of the body's thickness, so that a finger grows no spike.
const LIFT_PER_THICKNESS: f32 = 0.06;
/// Cloth at a steeper angle to the skin than this cosine, about 66°, is a rim or the cap of an opening, and belongs in
/// the skin.
const MIN_FACING_COSINE: f32 = 0.4;
/// Cloth prefers to follow skin with which it has this much weight in common, so that it stays with its own limb.
const MIN_SHARED_WEIGHT: f32 = 0.3;

pub(super) struct PushRequest<'a> {
    pub(super) parts: &'a [NodeId],
    /// The clearance to reach, in metres.
    pub(super) margin: f32,
    /// A garment is never carried along by one of a higher layer, which it belongs under.
    pub(super) layer: Option<i32>,
    /// How far it may be taken in where it is loose, as a fraction of the body's size.
    pub(super) take_in: Option<f32>,
}

pub(super) struct PushedGarment<'a> {
    pub(super) request: &'a PushRequest<'a>,
    body_size: f32,
    mesh: WeldedMesh,
    /// As it was before any displacement.
    cloth: TriangleMesh,
    influences: Vec<PointInfluences>,
    blur: Blur,
    rigid_islands: RigidIslands,
    /// Per point: the point on the skin that it follows.
    anchors: Vec<Closest>,
    displacements: Vec<Vec3>,
    /// The part of `displacements` that the scene's meshes have already.
    applied: Vec<Vec3>,
}

impl<'a> PushedGarment<'a> {
    pub(super) fn new(scene: &Scene, pose: &Pose, request: &'a PushRequest<'a>, body_size: f32) -> Self {
        let mesh = WeldedMesh::new(scene, request.parts, pose);
        let (cloth, influences) = (mesh.shell(scene, pose), mesh.influences(scene));
        let (blur, rigid_islands) = (
            Blur::new(&cloth, CLOTH_BLUR_RADIUS * body_size),
            RigidIslands::of(&cloth.points, &cloth.triangles, body_size),
        );
        let (anchors, displacements) = (Vec::new(), vec![Vec3::ZERO; cloth.points.len()]);
        Self {
            request,
            body_size,
            mesh,
            cloth,
            influences,
            blur,
            rigid_islands,
            anchors,
            applied: displacements.clone(),
            displacements,
        }
    }

    /// Picks the skin that each point follows from now on.
    pub(super) fn anchor(&mut self, skin: &TriangleMesh, skin_influences: &[PointInfluences]) {
        let points: Vec<_> = self.cloth.points.iter().zip(&self.displacements).map(|(point, by)| point + by).collect();
        self.anchors = closest_points(skin, &points);
        // Between the legs or two fingers, the nearest skin may be that of the neighbour.
        self.anchors.iter_mut().zip(points).zip(&self.influences).par_for_each(|((anchor, point), influences)| {
            let alike = |triangle| {
                skin.corners(triangle)
                    .iter()
                    .any(|&c| shared_weight(influences, &skin_influences[c]) > MIN_SHARED_WEIGHT)
            };
            if !alike(anchor.triangle) {
                *anchor = skin
                    .tree
                    .closest(point, anchor.distance + THIN_LAYER_HEIGHT * self.body_size, alike)
                    .unwrap_or(*anchor);
            }
        });
    }

    /// Per point of the skin, the height of the outermost cloth that lies on it, which is negative if it is buried.
    pub(super) fn heights(&self, skin: &TriangleMesh) -> Vec<Option<f32>> {
        let (highest, lowest) = (MAX_CLOTH_DISTANCE * self.body_size, -MAX_PUSH_DEPTH * self.body_size);
        let layers = SkinAndCloth { skin, cloth: &self.cloth, size: self.body_size };
        let height = |point: usize| {
            let normal = normal_ray(skin.points[point], skin.normals[point])?;
            let top = layers.distance_to_skin(normal, MAX_CLOTH_DISTANCE).min(highest);
            let down = Ray { origin: normal.origin + normal.direction * top, direction: -normal.direction };
            let faces_out =
                |triangle: usize| self.cloth.face_normals[triangle].dot(normal.direction) > MIN_FACING_COSINE;
            Some(top - self.cloth.tree.first_hit(down, 0.0..top - lowest, faces_out)?.distance)
        };
        let mut heights: Vec<_> = (0..skin.points.len()).par_map(height);
        // A hem or a narrow garment may lie between the points of a coarse skin.
        let at_points = heights.clone();
        for (anchor, at) in self.anchors.iter().zip(&self.cloth.points).filter(|it| it.0.distance < highest) {
            let height = (at - skin.blend(&skin.points, anchor)).dot(skin.normal_at(anchor));
            for point in skin.corners(anchor.triangle).into_iter().filter(|&point| at_points[point].is_none()) {
                heights[point] = Some(heights[point].unwrap_or(height).max(height));
            }
        }
        heights
    }

    /// The triangles of the skin whose cloth is less than `extra` beyond its margin, and by how much.
    ///
    /// Rays start at the skin's vertices, which pierce coarse cloth, and under the cloth's, which dip into coarse skin.
    pub(super) fn shortfalls(&self, skin: &TriangleMesh, extra: f32) -> Vec<(usize, f32)> {
        let cloth = &self.cloth.moved_by(&self.displacements);
        let layers = SkinAndCloth { skin, cloth, size: self.body_size };
        let at_points = skin.points.iter().zip(&skin.normals).map(|(&point, &normal)| normal_ray(point, normal));
        let at_anchors = self.anchors.iter().map(|at| normal_ray(skin.blend(&skin.points, at), skin.normal_at(at)));
        let found = |ray: Option<Ray>| Some((ray?, self.shortfall(&layers, ray?, extra)?));
        let on_anchors = |(ray, (triangle, shortfall)): (Ray, (usize, f32))| {
            let anchors = cloth.corners(triangle).map(|corner| self.anchors[corner]).into_iter();
            let helps = move |anchor: &Closest| skin.normal_at(anchor).dot(ray.direction) > MIN_FACING_COSINE;
            anchors.filter(helps).map(move |anchor| (anchor.triangle, shortfall))
        };
        at_points.par_flat_map(found).into_iter().chain(at_anchors.par_flat_map(found)).flat_map(on_anchors).collect()
    }

    /// The cloth triangle along a normal of the skin and the clearance that it lacks, if any.
    fn shortfall(&self, layers: &SkinAndCloth, normal: Ray, extra: f32) -> Option<(usize, f32)> {
        let faces_out = |triangle: usize| layers.cloth.face_normals[triangle].dot(normal.direction) > MIN_FACING_COSINE;
        let mut margin = self.request.margin;
        let (triangle, height) =
            match layers.cloth_along(normal, THIN_LAYER_HEIGHT.max((margin + extra) / layers.size), faces_out) {
                Some(hit) if hit.distance >= margin + extra => return None,
                Some(hit) => (hit.triangle, hit.distance),
                None => {
                    layers.cloth_under(normal, MAX_PUSH_DEPTH, faces_out).map(|hit| (hit.triangle, -hit.distance))?
                }
            };
        let thickness = layers.distance_to_skin(Ray { direction: -normal.direction, ..normal }, MAX_CLOTH_DISTANCE);
        if thickness < MAX_CLOTH_DISTANCE * layers.size {
            margin = margin.min(thickness * MARGIN_PER_THICKNESS);
        }
        Some((triangle, margin + extra - height))
    }

    /// Lifts each triangle that a vertex of the skin still pierces, straight out.
    ///
    /// The corners of one that spans a bulge follow its flanks, where inflation moves them apart rather than up.
    pub(super) fn lift_pierced(&mut self, skin: &TriangleMesh, thicknesses: &[f32]) {
        let cloth = &self.cloth.moved_by(&self.displacements);
        let layers = SkinAndCloth { skin, cloth, size: self.body_size };
        let pierced = |point: usize| {
            let normal = normal_ray(skin.points[point], skin.normals[point])?;
            let (triangle, shortfall) = self.shortfall(&layers, normal, 0.0)?;
            let lift = normal.direction * shortfall.min(LIFT_PER_THICKNESS * thicknesses[point]);
            (shortfall > self.request.margin).then_some((triangle, lift))
        };
        let mut lifts = vec![Vec3::ZERO; self.displacements.len()];
        for (triangle, lift) in (0..skin.points.len()).par_flat_map(pierced) {
            for corner in cloth.corners(triangle) {
                lifts[corner] = if lift.length() > lifts[corner].length() { lift } else { lifts[corner] };
            }
        }
        self.step(&lifts);
    }

    /// Follows a displacement of each point of the skin.
    pub(super) fn follow_skin(&mut self, skin: &TriangleMesh, skin_displacements: &[Vec3]) {
        let falloff = FALLOFF_DISTANCE * self.body_size;
        let step =
            |anchor: &Closest| skin.blend(skin_displacements, anchor) / (1.0 + (anchor.distance / falloff).powi(4));
        self.step(&self.anchors.iter().map(step).collect::<Vec<_>>());
    }

    fn step(&mut self, steps: &[Vec3]) {
        let mut steps = self.blur.apply(steps);
        self.rigid_islands.keep_rigid(&mut steps);
        self.displacements.iter_mut().zip(steps).for_each(|(by, step)| *by += step);
    }

    /// Brings the scene's meshes up to date.
    pub(super) fn write(&mut self, scene: &mut Scene, pose: &Pose) {
        let steps: Vec<_> = self.displacements.iter().zip(&self.applied).map(|(now, before)| now - before).collect();
        self.mesh.displace(scene, pose, &steps);
        self.applied.clone_from(&self.displacements);
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.cloth.triangles.len()
    }

    pub(super) fn max_displacement(&self) -> f32 {
        max_length(&self.displacements)
    }
}
