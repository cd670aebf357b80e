//! Finds the triangles of the body that clothes keep out of sight.

use glam::{Quat, Vec3};
use sinew_core::geometry::bvh::{Ray, bounds};
use sinew_core::geometry::shell::Shell;
use sinew_core::geometry::sphere::{GOLDEN_ANGLE, spiral};
use sinew_core::model::{Cover, NodeId, Pose, Scene};
use sinew_core::parallel::{self, Parallel};

use super::poses::trial_poses;
use super::surface::Surface;
use super::wearer::{Layers, POKE_DEPTH, REACH, Wearer, outwards};

/// Lines of sight from each vertex in each pose. They differ from pose to pose and from vertex to vertex.
const VERTEX_RAYS: usize = 16;
const CENTRE_RAYS: usize = 3;
/// The sine of the lowest angle at which skin is looked at.
const GRAZING: f32 = 0.1;
/// Skin that a pose takes farther out of the cloth than this share of the body's size is part of the outline, and stays.
const POSED_POKE_DEPTH: f32 = 0.016;

/// For each garment, the body's triangles that it covers in every trial pose.
pub(super) fn covers(scene: &Scene, wearer: &Wearer, garments: &[Surface]) -> Vec<Vec<Cover>> {
    let standing = wearer.standing(scene);
    let skin = wearer.surface.shell(scene, &standing);
    let mut trials: Vec<_> = garments.iter().par_map(|garment| Trial::new(scene, wearer, garment, &skin));
    let parts: Vec<_> = garments.iter().flat_map(|garment| &garment.nodes).copied().collect();

    // Several poses at a time keep every core busy, and later ones skip what earlier ones have ruled out.
    let poses: Vec<_> = trial_poses(scene, wearer, &parts).into_iter().zip(1..).collect();
    for batch in poses.chunks(parallel::thread_count()) {
        let try_on = |(pose, seed): &(Pose, usize)| {
            let posed = wearer.surface.shell(scene, pose);
            trials.iter().par_map(|trial| trial.exposed(scene, pose, [&skin, &posed], *seed))
        };
        for exposed in batch.iter().par_map(try_on) {
            trials.iter_mut().zip(exposed).for_each(|(trial, exposed)| trial.hidden = without(&trial.hidden, &exposed));
        }
    }
    trials.iter().map(|trial| by_node(&wearer.surface, &without_border(&trial.hidden, &skin))).collect()
}

/// One garment being tried on.
struct Trial<'a> {
    wearer: &'a Wearer,
    garment: &'a Surface,
    /// In the bind pose.
    cloth_points: Vec<Vec3>,
    /// The triangles of the body that no pose has shown yet, in order.
    hidden: Vec<usize>,
}

impl<'a> Trial<'a> {
    fn new(scene: &Scene, wearer: &'a Wearer, garment: &'a Surface, skin: &Shell) -> Self {
        let cloth = garment.shell(scene, &wearer.standing(scene));
        let sight = Sight {
            layers: Layers { skin, cloth: &cloth, size: wearer.size },
            body: &wearer.surface,
            garment,
            seed: 0,
            poke_depth: POKE_DEPTH,
        };
        let all: Vec<_> = (0..skin.triangles.len()).collect();
        let hidden = sight.passing(&all, |ray, fan| sight.is_clothed(ray) && sight.is_unseen(ray, fan));
        Self { wearer, garment, cloth_points: cloth.points, hidden }
    }

    /// The hidden triangles that a pose shows. It looks only near what moves, so that a face's many shapes cost little.
    fn exposed(&self, scene: &Scene, pose: &Pose, [standing, skin]: [&Shell; 2], seed: usize) -> Vec<usize> {
        let (size, cloth_points) = (self.wearer.size, self.garment.points(scene, pose));
        let pairs = standing.points.iter().zip(&skin.points).chain(self.cloth_points.iter().zip(&cloth_points));
        let [low, high] = bounds(pairs.filter(|(before, after)| before != after).map(|(before, _)| *before));
        let is_near = |at: Vec3| (low - at).max(at - high).max_element() < 2.0 * REACH * size;
        let near: Vec<_> = self.hidden.iter().copied().filter(|&triangle| is_near(standing.centre(triangle))).collect();
        if near.is_empty() {
            return near;
        }
        let cloth = &Shell::new(cloth_points, self.garment.triangles.clone());
        let sight = Sight {
            layers: Layers { skin, cloth, size },
            body: &self.wearer.surface,
            garment: self.garment,
            seed,
            poke_depth: POSED_POKE_DEPTH,
        };
        without(&near, &sight.passing(&near, |ray, fan| sight.is_unseen(ray, fan)))
    }
}

/// Both lists are in order.
fn without(all: &[usize], some: &[usize]) -> Vec<usize> {
    all.iter().copied().filter(|item| some.binary_search(item).is_err()).collect()
}

/// What can be seen of the skin in one pose.
struct Sight<'a> {
    layers: Layers<'a>,
    body: &'a Surface,
    garment: &'a Surface,
    seed: usize,
    poke_depth: f32,
}

/// Lines of sight, about the z axis.
struct Fan<'a> {
    directions: &'a [Vec3],
    twist: f32,
}

impl Fan<'_> {
    fn round(&self, normal: Ray) -> impl Iterator<Item = Ray> {
        let turn = Quat::from_rotation_arc(Vec3::Z, normal.direction) * Quat::from_rotation_z(self.twist);
        self.directions.iter().map(move |&direction| Ray { direction: turn * direction, ..normal })
    }
}

impl Sight<'_> {
    /// Those of some triangles that pass a test at their corners and their centre.
    fn passing(&self, triangles: &[usize], test: impl Fn(Ray, &Fan) -> bool + Sync) -> Vec<usize> {
        let skin = self.layers.skin;
        let [many, few] = [VERTEX_RAYS, CENTRE_RAYS].map(|count| spiral(count, GRAZING..1.0, 0.0).collect::<Vec<_>>());
        let passes = |ray: Option<Ray>, directions: &[Vec3], sample: usize| {
            ray.map(|ray| test(ray, &Fan { directions, twist: (sample % 1024 * 7 + self.seed) as f32 * GOLDEN_ANGLE }))
        };
        let mut is_good = vec![false; skin.points.len()];
        triangles.iter().flat_map(|&triangle| skin.corners(triangle)).for_each(|point| is_good[point] = true);
        is_good.iter_mut().enumerate().par_for_each(|(point, is_good)| {
            *is_good =
                *is_good && passes(outwards(skin.points[point], skin.normals[point]), &many, point).unwrap_or(false);
        });
        let is_whole = |&triangle: &usize| {
            skin.corners(triangle).iter().all(|&corner| is_good[corner])
                && passes(outwards(skin.centre(triangle), skin.face_normals[triangle]), &few, triangle).unwrap_or(true)
        };
        triangles.iter().par_flat_map(|triangle| is_whole(triangle).then_some(*triangle))
    }

    /// Whether it is cloth that lies over the skin. The inside of a mouth is out of sight too, but only for now.
    fn is_clothed(&self, normal: Ray) -> bool {
        let fan = Fan {
            directions: &[Vec3::Z, Vec3::new(0.8, 0.0, 0.6), Vec3::new(-0.4, 0.693, 0.6), Vec3::new(-0.4, -0.693, 0.6)],
            twist: 0.0,
        };
        let is_opaque = |triangle: usize| self.garment.is_opaque[triangle];
        fan.round(normal).any(|ray| self.layers.cloth_along(ray, 2.0 * REACH, is_opaque).is_some())
            || self.pokes(normal)
    }

    fn pokes(&self, normal: Ray) -> bool {
        self.layers.cloth_under(normal, self.poke_depth, |triangle| self.garment.is_opaque[triangle]).is_some()
    }

    /// Whether no line of sight reaches the skin, or there is cloth just under it to see instead.
    fn is_unseen(&self, normal: Ray, fan: &Fan) -> bool {
        let is_blocked = |ray: Ray| {
            self.layers.cloth.tree.blocks(ray, 0.0..f32::MAX, |triangle| self.garment.is_opaque[triangle])
                || self.layers.skin_blocks(ray, f32::MAX, |triangle| self.body.is_opaque[triangle])
        };
        fan.round(normal).all(is_blocked) || self.pokes(normal)
    }
}

/// Gives back the triangles that touch one that stays, as room for poses that were not tried.
fn without_border(hidden: &[usize], skin: &Shell) -> Vec<usize> {
    let (triangles, mut is_shown) = (&skin.triangles, vec![false; skin.points.len()]);
    for (_, corners) in triangles.iter().enumerate().filter(|(triangle, _)| hidden.binary_search(triangle).is_err()) {
        corners.iter().for_each(|&corner| is_shown[corner as usize] = true);
    }
    hidden.iter().copied().filter(|&triangle| triangles[triangle].iter().all(|&c| !is_shown[c as usize])).collect()
}

fn by_node(body: &Surface, triangles: &[usize]) -> Vec<Cover> {
    let sources: Vec<(NodeId, u32)> = triangles.iter().map(|&triangle| body.sources[triangle]).collect();
    let cover =
        |run: &[(NodeId, u32)]| Cover { node: run[0].0, triangles: run.iter().map(|source| source.1).collect() };
    sources.chunk_by(|a, b| a.0 == b.0).map(cover).collect()
}
