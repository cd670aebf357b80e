//! Finds the triangles of an inner garment that an outer one keeps out of sight in every pose.

use sinew_core::geometry::bvh::Ray;
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::parallel::{self, Parallel};

use super::garment::{Motion, centre_ray};
use super::solver::{Layer, StackSolver};
use crate::fitting::body_surface::MAX_POKE_DEPTH;
use crate::fitting::hide::eroded;
use crate::fitting::ray_fan::{RayFan, Samples};

/// `points` are those that the outer garment lies over in the bind pose.
pub(super) fn hide_under(
    solver: &StackSolver,
    inner: &mut Layer,
    points: &[usize],
    outer: &Layer,
    motions: &[&Motion],
) {
    let (cloth, fans) = (&inner.garment.cloth, Samples::new());
    let mut is_under = vec![false; cloth.points.len()];
    points.iter().for_each(|&point| is_under[point] = true);
    let is_whole = |triangle: &usize| cloth.corners(*triangle).iter().all(|&corner| is_under[corner]);
    let mut hidden: Vec<_> = (0..cloth.triangles.len()).filter(is_whole).collect();

    let motions: Vec<_> = [&solver.at_bind].into_iter().chain(motions.iter().copied()).enumerate().collect();
    // Several poses at a time keep every core busy, and later ones skip what earlier ones have ruled out.
    for batch in motions.chunks(parallel::thread_count()) {
        if hidden.is_empty() {
            return;
        }
        let still_hidden = |&(seed, motion): &(usize, &Motion)| {
            let (rays, surface) = (solver.posed(inner, motion), solver.surface(outer, motion));
            let depth = MAX_POKE_DEPTH * solver.ground.body.size;
            let cover = Cover { cloth: &surface, is_opaque: &outer.garment.mesh.is_opaque, depth };
            let at_centre = |triangle| Some(centre_ray(&rays, cloth.corners(triangle)));
            fans.passing(cloth, &hidden, seed, (&|point| Some(rays[point]), &at_centre), &|up, fan| {
                cover.hides(up, fan)
            })
        };
        for passing in batch.iter().par_map(still_hidden) {
            hidden.retain(|triangle| passing.binary_search(triangle).is_ok());
        }
    }
    eroded(&hidden, cloth).into_iter().for_each(|triangle| inner.is_hidden[triangle] = true);
}

/// The outer garment in one pose.
struct Cover<'a> {
    cloth: &'a TriangleMesh,
    is_opaque: &'a [bool],
    /// In metres. Cloth that comes farther out than this is part of the silhouette.
    depth: f32,
}

impl Cover<'_> {
    /// Whether no ray escapes from a point, or there is cloth just under it to see instead.
    fn hides(&self, up: Ray, fan: &RayFan) -> bool {
        let Self { cloth, is_opaque, depth } = *self;
        let faces_out = |triangle: usize| is_opaque[triangle] && cloth.face_normals[triangle].dot(up.direction) > 0.0;
        fan.around(up).all(|ray| cloth.tree.blocks(ray, 0.0..f32::MAX, |triangle| is_opaque[triangle]))
            || cloth.tree.blocks(Ray { direction: -up.direction, ..up }, 0.0..depth, faces_out)
    }
}
