//! Finds the triangles of the body that clothes keep out of sight.

use glam::Vec3;
use sinew_core::geometry::bvh::{Ray, bounds};
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{Cover, Pose, Scene};
use sinew_core::parallel::{self, Parallel};

use super::body_surface::{BodySurface, MAX_CLOTH_DISTANCE, MAX_POKE_DEPTH, SkinAndCloth, normal_ray};
use super::poses::{motion_poses, shape_poses};
use super::ray_fan::{RayFan, Samples};
use super::welded_mesh::WeldedMesh;

/// Skin that a pose moves farther out of the cloth than this fraction of the body's size is part of the silhouette, and
/// stays.
const MAX_POSED_POKE_DEPTH: f32 = 0.016;
/// The farthest that cloth can be from skin that it covers, as a fraction of the body's size. Slanted rays run farther
/// than a normal does.
const CLOTH_RANGE: f32 = 2.0 * MAX_CLOTH_DISTANCE;
/// Rays that look for cloth, with the normal along z: the normal, and three 53° off it for skin under a gap.
const CLOTH_PROBES: [Vec3; 4] =
    [Vec3::Z, Vec3::new(0.8, 0.0, 0.6), Vec3::new(-0.4, 0.693, 0.6), Vec3::new(-0.4, -0.693, 0.6)];

/// For each garment, the body's triangles that it covers in every test pose.
pub(super) fn covers(scene: &Scene, body: &BodySurface, garments: &[WeldedMesh]) -> Vec<Vec<Cover>> {
    let bind_pose = body.bind_pose(scene);
    let skin = body.mesh.shell(scene, &bind_pose);
    let mut tests: Vec<_> = garments.iter().par_map(|garment| CoverTest::new(scene, body, garment, &skin));
    let nodes: Vec<_> = [&body.mesh].into_iter().chain(garments).flat_map(|mesh| &mesh.nodes).copied().collect();

    // Several poses at a time keep every core busy, and later ones skip what earlier ones have ruled out.
    let poses: Vec<_> =
        motion_poses(scene, body).into_iter().chain(shape_poses(scene, body, &nodes)).zip(1..).collect();
    for batch in poses.chunks(parallel::thread_count()) {
        let exposed_in = |(pose, seed): &(Pose, usize)| {
            let posed = body.mesh.shell(scene, pose);
            tests.iter().par_map(|test| test.exposed(scene, pose, [&skin, &posed], *seed))
        };
        for exposed in batch.iter().par_map(exposed_in) {
            tests.iter_mut().zip(exposed).for_each(|(test, exposed)| test.hidden = without(&test.hidden, &exposed));
        }
    }
    tests.iter().map(|test| body.mesh.covers_of(&eroded(&test.hidden, &skin))).collect()
}

/// What one garment has covered in all the poses so far.
struct CoverTest<'a> {
    body: &'a BodySurface,
    garment: &'a WeldedMesh,
    /// In the bind pose.
    cloth_points: Vec<Vec3>,
    /// The triangles of the body that no pose has shown yet, in order.
    hidden: Vec<usize>,
}

impl<'a> CoverTest<'a> {
    fn new(scene: &Scene, body: &'a BodySurface, garment: &'a WeldedMesh, skin: &TriangleMesh) -> Self {
        let cloth = garment.shell(scene, &body.bind_pose(scene));
        let visibility = Visibility {
            layers: SkinAndCloth { skin, cloth: &cloth, size: body.size },
            body: &body.mesh,
            garment,
            seed: 0,
            poke_depth: MAX_POKE_DEPTH,
        };
        let all: Vec<_> = (0..skin.triangles.len()).collect();
        let hidden =
            visibility.passing(&all, |ray, fan| visibility.is_clothed(ray) && visibility.is_occluded(ray, fan));
        Self { body, garment, cloth_points: cloth.points, hidden }
    }

    /// The hidden triangles that a pose shows. It looks only near what moves, so that a face's many shapes cost little.
    fn exposed(&self, scene: &Scene, pose: &Pose, [bind_pose, skin]: [&TriangleMesh; 2], seed: usize) -> Vec<usize> {
        let (size, cloth_points) = (self.body.size, self.garment.points(scene, pose));
        let pairs = bind_pose.points.iter().zip(&skin.points).chain(self.cloth_points.iter().zip(&cloth_points));
        let [min, max] = bounds(pairs.filter(|(before, after)| before != after).map(|(before, _)| *before));
        let is_near = |at: Vec3| (min - at).max(at - max).max_element() < CLOTH_RANGE * size;
        let near: Vec<_> =
            self.hidden.iter().copied().filter(|&triangle| is_near(bind_pose.centre(triangle))).collect();
        if near.is_empty() {
            return near;
        }
        let cloth = &TriangleMesh::new(cloth_points, self.garment.triangles.clone());
        let visibility = Visibility {
            layers: SkinAndCloth { skin, cloth, size },
            body: &self.body.mesh,
            garment: self.garment,
            seed,
            poke_depth: MAX_POSED_POKE_DEPTH,
        };
        without(&near, &visibility.passing(&near, |ray, fan| visibility.is_occluded(ray, fan)))
    }
}

/// Both lists are in order.
fn without(all: &[usize], some: &[usize]) -> Vec<usize> {
    all.iter().copied().filter(|item| some.binary_search(item).is_err()).collect()
}

/// What can be seen of the skin in one pose.
struct Visibility<'a> {
    layers: SkinAndCloth<'a>,
    body: &'a WeldedMesh,
    garment: &'a WeldedMesh,
    seed: usize,
    poke_depth: f32,
}

impl Visibility<'_> {
    /// Those of some triangles that pass a test at their corners and their centre.
    fn passing(&self, triangles: &[usize], test: impl Fn(Ray, &RayFan) -> bool + Sync) -> Vec<usize> {
        let skin = self.layers.skin;
        let at_point = |point: usize| normal_ray(skin.points[point], skin.normals[point]);
        let at_centre = |triangle: usize| normal_ray(skin.centre(triangle), skin.face_normals[triangle]);
        Samples::new().passing(skin, triangles, self.seed, (&at_point, &at_centre), &test)
    }

    /// Whether cloth lies over the skin. This excludes skin that only the body hides, such as the inside of a mouth.
    fn is_clothed(&self, normal: Ray) -> bool {
        let fan = RayFan { directions: &CLOTH_PROBES, twist: 0.0 };
        let is_opaque = |triangle: usize| self.garment.is_opaque[triangle];
        fan.around(normal).any(|ray| self.layers.cloth_along(ray, CLOTH_RANGE, is_opaque).is_some())
            || self.pokes(normal)
    }

    fn pokes(&self, normal: Ray) -> bool {
        self.layers.cloth_under(normal, self.poke_depth, |triangle| self.garment.is_opaque[triangle]).is_some()
    }

    /// Whether no ray escapes from the skin, or there is cloth just under it to see instead.
    fn is_occluded(&self, normal: Ray, fan: &RayFan) -> bool {
        let is_blocked = |ray: Ray| {
            self.layers.cloth.tree.blocks(ray, 0.0..f32::MAX, |triangle| self.garment.is_opaque[triangle])
                || self.layers.skin_blocks(ray, f32::MAX, |triangle| self.body.is_opaque[triangle])
        };
        fan.around(normal).all(is_blocked) || self.pokes(normal)
    }
}

/// Erodes the hidden set by one ring of triangles, as a margin for poses that were not tested.
pub(super) fn eroded(hidden: &[usize], skin: &TriangleMesh) -> Vec<usize> {
    let (triangles, mut is_shown) = (&skin.triangles, vec![false; skin.points.len()]);
    for (_, corners) in triangles.iter().enumerate().filter(|(triangle, _)| hidden.binary_search(triangle).is_err()) {
        corners.iter().for_each(|&corner| is_shown[corner as usize] = true);
    }
    hidden.iter().copied().filter(|&triangle| triangles[triangle].iter().all(|&c| !is_shown[c as usize])).collect()
}
