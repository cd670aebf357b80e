//! Finds the triangles of the body that clothes keep out of sight.

use glam::Vec3;
use sinew_core::geometry::bvh::{Ray, bounds};
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::{Cover, Pose, Scene};
use sinew_core::parallel::{self, Parallel};

use super::body_surface::{BodySurface, MAX_CLOTH_DISTANCE, MAX_POKE_DEPTH, SkinAndCloth, normal_ray};
use super::patch::{Patch, touching};
use super::poses::motion_poses;
use super::ray_fan::{RayFan, Samples};
use super::sliders::{NamedMorph, named_morphs};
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
/// A shape that moves more than this fraction of the body's points is no cheaper as a patch.
const MAX_LOCAL_FRACTION: f32 = 0.25;
/// So few shapes cost no more than the test poses do, and are tested on the whole body, which hides a little more.
const MAX_WHOLE_SHAPES: usize = 32;
/// Fans of rays for the test that stands for many shapes. Four give 64 rays a vertex, about 18° apart.
const SEE_THROUGH_PASSES: usize = 4;

/// For each garment, the body's triangles that it covers in every test pose.
pub(super) fn covers(scene: &Scene, body: &BodySurface, garments: &[WeldedMesh]) -> Vec<Vec<Cover>> {
    let bind_pose = body.bind_pose(scene);
    let skin = body.mesh.shell(scene, &bind_pose);
    let mut tests: Vec<_> = garments.iter().par_map(|garment| CoverTest::new(scene, body, garment, &skin));
    let nodes: Vec<_> = [&body.mesh].into_iter().chain(garments).flat_map(|mesh| &mesh.nodes).copied().collect();

    let motions = motion_poses(scene, body);
    let first_seed = motions.len() + 1;
    test_poses(scene, body, &skin, &mut tests, motions.into_iter().zip(1..));

    // A face has hundreds of shapes, and a tree of the whole body for each would take minutes. Such a shape can show
    // the skin that it leaves in place only by getting out of the way, so that is tested for all at once.
    let shapes = named_morphs(scene, &nodes, |_| true);
    let is_near_hidden = near_hidden(&tests, &skin);
    let (mut whole, mut local, mut remote) = (Vec::new(), Vec::new(), Vec::new());
    for (morph, seed) in shapes.iter().zip(first_seed..) {
        let shape = Shape { morph, seed, moved: body.mesh.points_moved_by(scene, &morph.slots) };
        if garments.iter().any(|garment| !garment.points_moved_by(scene, &morph.slots).is_empty()) {
            whole.push(shape);
        } else if !shape.moved.iter().any(|&point| is_near_hidden[point]) {
            remote.push(shape);
        } else if shape.moved.len() as f32 <= MAX_LOCAL_FRACTION * skin.points.len() as f32 {
            local.push(shape);
        } else {
            whole.push(shape);
        }
    }
    if local.len() <= MAX_WHOLE_SHAPES {
        whole.append(&mut local);
    }
    let pose_of = |shape: &Shape| shape.morph.at_full_weight(bind_pose.clone());
    test_poses(scene, body, &skin, &mut tests, whole.iter().map(|shape| (pose_of(shape), shape.seed)));

    let exposed = local.iter().par_map(|shape| {
        let patch = Patch::around(&shape.moved, &skin, body.mesh.points(scene, &pose_of(shape)));
        Vec::from_iter(tests.iter().map(|test| test.exposed_in_patch(&patch, &skin, shape.seed)))
    });
    for exposed in exposed {
        tests.iter_mut().zip(exposed).for_each(|(test, exposed)| test.show(&exposed));
    }
    let mut may_move = vec![false; skin.points.len()];
    local.iter().chain(&remote).flat_map(|shape| &shape.moved).for_each(|&point| may_move[point] = true);
    if may_move.contains(&true) {
        tests.iter_mut().par_for_each(|test| test.see_through(&skin, &may_move, first_seed + shapes.len()));
    }
    tests.iter().map(|test| body.mesh.covers_of(&eroded(&test.hidden, &skin))).collect()
}

struct Shape<'a> {
    morph: &'a NamedMorph,
    /// Of its rays.
    seed: usize,
    /// Points of the body.
    moved: Vec<usize>,
}

/// Each pose comes with the seed of its rays.
fn test_poses(
    scene: &Scene,
    body: &BodySurface,
    skin: &TriangleMesh,
    tests: &mut [CoverTest],
    mut poses: impl Iterator<Item = (Pose, usize)>,
) {
    // Several poses at a time keep every core busy, and later ones skip what earlier ones have ruled out.
    let next_batch = || Some(Vec::from_iter(poses.by_ref().take(parallel::thread_count()))).filter(|it| !it.is_empty());
    for batch in std::iter::from_fn(next_batch) {
        let exposed_in = |(pose, seed): &(Pose, usize)| {
            let posed = body.mesh.shell(scene, pose);
            tests.iter().par_map(|test| test.exposed(scene, pose, [skin, &posed], *seed))
        };
        for exposed in batch.iter().par_map(exposed_in) {
            tests.iter_mut().zip(exposed).for_each(|(test, exposed)| test.show(&exposed));
        }
    }
}

/// Per point: whether moving it changes a hidden triangle, or the normal at a corner of one.
fn near_hidden(tests: &[CoverTest], skin: &TriangleMesh) -> Vec<bool> {
    let corners = tests.iter().flat_map(|test| &test.hidden).flat_map(|&triangle| skin.corners(triangle));
    let mut is_near = vec![false; skin.points.len()];
    touching(skin, corners).into_iter().flat_map(|it| skin.corners(it)).for_each(|point| is_near[point] = true);
    is_near
}

/// What one garment has covered in all the poses so far.
struct CoverTest<'a> {
    body: &'a BodySurface,
    garment: &'a WeldedMesh,
    /// In the bind pose.
    cloth: TriangleMesh,
    /// The triangles of the body that no pose has shown yet, in order.
    hidden: Vec<usize>,
}

impl<'a> CoverTest<'a> {
    fn new(scene: &Scene, body: &'a BodySurface, garment: &'a WeldedMesh, skin: &TriangleMesh) -> Self {
        let cloth = garment.shell(scene, &body.bind_pose(scene));
        let visibility = Visibility {
            layers: SkinAndCloth { skin, cloth: &cloth, size: body.size },
            is_skin_opaque: &body.mesh.is_opaque,
            garment,
            seed: 0,
            poke_depth: MAX_POKE_DEPTH,
        };
        let all: Vec<_> = (0..skin.triangles.len()).collect();
        let hidden =
            visibility.passing(&all, |ray, fan| visibility.is_clothed(ray) && visibility.is_occluded(ray, fan));
        Self { body, garment, cloth, hidden }
    }

    /// The hidden triangles that a pose shows. It looks only near what moves.
    fn exposed(&self, scene: &Scene, pose: &Pose, [bind_pose, skin]: [&TriangleMesh; 2], seed: usize) -> Vec<usize> {
        let (size, cloth_points) = (self.body.size, self.garment.points(scene, pose));
        let pairs = bind_pose.points.iter().zip(&skin.points).chain(self.cloth.points.iter().zip(&cloth_points));
        let near = self.hidden_near(bind_pose, pairs.filter(|(before, after)| before != after).map(|it| *it.0));
        if near.is_empty() {
            return near;
        }
        let moved = (cloth_points != self.cloth.points)
            .then(|| TriangleMesh::new(cloth_points, self.garment.triangles.clone()));
        let cloth = moved.as_ref().unwrap_or(&self.cloth);
        let visibility = Visibility {
            layers: SkinAndCloth { skin, cloth, size },
            is_skin_opaque: &self.body.mesh.is_opaque,
            garment: self.garment,
            seed,
            poke_depth: MAX_POSED_POKE_DEPTH,
        };
        without(&near, &visibility.passing(&near, |ray, fan| visibility.is_occluded(ray, fan)))
    }

    /// The same for the triangles that a shape moves, where it moves no cloth.
    fn exposed_in_patch(&self, patch: &Patch, bind_pose: &TriangleMesh, seed: usize) -> Vec<usize> {
        let is_tested = |source: &usize| [&patch.moved, &self.hidden].iter().all(|it| it.binary_search(source).is_ok());
        let tested: Vec<_> = (0..patch.sources.len()).filter(|&own| is_tested(&patch.sources[own])).collect();
        let is_opaque = &self.body.mesh.is_opaque;
        let visibility = Visibility {
            layers: SkinAndCloth { skin: &patch.mesh, cloth: &self.cloth, size: self.body.size },
            is_skin_opaque: &Vec::from_iter(patch.sources.iter().map(|&source| is_opaque[source])),
            garment: self.garment,
            seed,
            poke_depth: MAX_POSED_POKE_DEPTH,
        };
        let unmoved = SkinAndCloth { skin: bind_pose, ..visibility.layers };
        let stays = |triangle: usize| is_opaque[triangle] && patch.moved.binary_search(&triangle).is_err();
        let is_occluded = |normal: Ray, fan: &RayFan| {
            fan.around(normal).all(|ray| visibility.is_blocked(ray) || unmoved.skin_blocks(ray, f32::MAX, stays))
                || visibility.pokes(normal)
        };
        without(&tested, &visibility.passing(&tested, is_occluded)).into_iter().map(|own| patch.sources[own]).collect()
    }

    fn show(&mut self, exposed: &[usize]) {
        if !exposed.is_empty() {
            self.hidden = without(&self.hidden, exposed);
        }
    }

    /// Keeps hidden only what stays so when the skin at some points blocks no view.
    fn see_through(&mut self, skin: &TriangleMesh, is_gone: &[bool], first_seed: usize) {
        let stays = |triangle: usize| !skin.corners(triangle).iter().any(|&corner| is_gone[corner]);
        let is_skin_opaque: Vec<_> =
            (self.body.mesh.is_opaque.iter().zip(0..)).map(|(&is, it)| is && stays(it)).collect();
        for seed in first_seed..first_seed + SEE_THROUGH_PASSES {
            let near = self.hidden_near(skin, skin.points.iter().zip(is_gone).filter(|it| *it.1).map(|it| *it.0));
            let visibility = Visibility {
                layers: SkinAndCloth { skin, cloth: &self.cloth, size: self.body.size },
                is_skin_opaque: &is_skin_opaque,
                garment: self.garment,
                seed,
                poke_depth: MAX_POSED_POKE_DEPTH,
            };
            let exposed = without(&near, &visibility.passing(&near, |ray, fan| visibility.is_occluded(ray, fan)));
            self.show(&exposed);
        }
    }

    /// The hidden triangles within reach of the box round some points, all in the bind pose.
    fn hidden_near(&self, skin: &TriangleMesh, points: impl Iterator<Item = Vec3>) -> Vec<usize> {
        let [min, max] = bounds(points);
        let is_near = |at: Vec3| (min - at).max(at - max).max_element() < CLOTH_RANGE * self.body.size;
        self.hidden.iter().copied().filter(|&triangle| is_near(skin.centre(triangle))).collect()
    }
}

/// Both lists are in order.
fn without(all: &[usize], some: &[usize]) -> Vec<usize> {
    all.iter().copied().filter(|item| some.binary_search(item).is_err()).collect()
}

/// What can be seen of the skin in one pose.
struct Visibility<'a> {
    layers: SkinAndCloth<'a>,
    /// Per triangle.
    is_skin_opaque: &'a [bool],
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
        fan.around(normal).all(|ray| self.is_blocked(ray)) || self.pokes(normal)
    }

    fn is_blocked(&self, ray: Ray) -> bool {
        self.layers.cloth.tree.blocks(ray, 0.0..f32::MAX, |triangle| self.garment.is_opaque[triangle])
            || self.layers.skin_blocks(ray, f32::MAX, |triangle| self.is_skin_opaque[triangle])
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
