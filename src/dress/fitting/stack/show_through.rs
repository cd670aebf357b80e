//! Measures cloth that comes through other cloth.

use sinew_core::geometry::bvh::Ray;
use sinew_core::geometry::triangle_mesh::TriangleMesh;
use sinew_core::model::Pose;
use sinew_core::parallel::Parallel;

use super::garment::{Garment, Ground, centre_ray, outward_face};

// Lengths are fractions of the body's size.

/// Cloth that is outside other cloth by less than this, 1 mm on a person, only touches it.
const MIN_DEPTH: f32 = 0.0005;
/// Cloth that is farther outside than this is not coming through, but merely in front.
const MAX_DEPTH: f32 = 0.03;

/// The worst pair of garments over some poses.
pub(in crate::fitting) struct ShowThrough {
    /// The mean area of the inner one that lies on the outer, as a percentage of the outer's outside.
    pub(in crate::fitting) percent: f64,
    /// The inner and the outer.
    pub(in crate::fitting) pair: [usize; 2],
}

/// Two garments with no order between them may lie either way, so only the lesser of the two ways counts.
pub(in crate::fitting) fn show_through(
    ground: &Ground,
    garments: &[Garment],
    layers: &[Option<i32>],
    poses: &[&Pose],
) -> Option<ShowThrough> {
    let pairs = (0..garments.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let pairs: Vec<_> = pairs.filter(|&[a, b]| garments[a].may_overlap(&garments[b])).collect();
    if pairs.is_empty() {
        return None;
    }
    let outsides: Vec<Vec<usize>> = garments.iter().map(outside).collect();
    let areas_in = |pose: &&Pose| {
        let motion = ground.motion(pose);
        let rays: Vec<_> = garments.iter().map(|garment| garment.posed(ground.scene, &motion, &[])).collect();
        let surfaces: Vec<_> = garments.iter().zip(&rays).map(|(garment, rays)| garment.surface(rays)).collect();
        let area_over = |own: usize, under: usize| {
            let shows = |&&triangle: &&usize| {
                let up = centre_ray(&rays[own], surfaces[own].corners(triangle));
                lies_on(up, &surfaces[under], ground.body.size) && !is_covered(up, &surfaces, own, ground.body.size)
            };
            outsides[own].iter().filter(shows).map(|&it| f64::from(garments[own].cloth.area(it))).sum::<f64>()
        };
        Vec::from_iter(pairs.iter().map(|&[a, b]| [area_over(a, b), area_over(b, a)]))
    };
    let per_pose = poses.iter().par_map(areas_in);
    let measured = pairs.iter().enumerate().map(|(index, &[a, b])| {
        let areas = [0, 1].map(|way| per_pose.iter().map(|it| it[index][way]).sum::<f64>() / poses.len() as f64);
        let is_second_inner = match layers[a].zip(layers[b]).filter(|(a, b)| a != b) {
            Some((a, b)) => b < a,
            None => areas[1] < areas[0],
        };
        let pair = if is_second_inner { [b, a] } else { [a, b] };
        let whole: f64 = outsides[pair[1]].iter().map(|&it| f64::from(garments[pair[1]].cloth.area(it))).sum();
        ShowThrough { percent: (100.0 * areas[usize::from(is_second_inner)] / whole).min(100.0), pair }
    });
    measured
        .filter(|it| it.percent > 0.0 && !outsides[it.pair[1]].is_empty())
        .max_by(|a, b| a.percent.total_cmp(&b.percent))
}

/// The triangles that face away from the skin, which leaves out a lining.
fn outside(garment: &Garment) -> Vec<usize> {
    let cloth = &garment.cloth;
    let faces_out =
        |&triangle: &usize| cloth.face_normals[triangle].dot(garment.footings[cloth.corners(triangle)[0]].up) > 0.0;
    (0..cloth.triangles.len()).filter(faces_out).collect()
}

fn lies_on(up: Ray, cloth: &TriangleMesh, size: f32) -> bool {
    outward_face(cloth, up, -MAX_DEPTH * size..-MIN_DEPTH * size).is_some()
}

/// Its own garment's outer layers count too, so that no area is counted twice.
fn is_covered(up: Ray, surfaces: &[TriangleMesh], own: usize, size: f32) -> bool {
    let start = |index: usize| if index == own { MIN_DEPTH * size } else { 0.0 };
    surfaces.iter().enumerate().any(|(index, cloth)| cloth.tree.blocks(up, start(index)..MAX_DEPTH * size, |_| true))
}
