//! Blurs and completes values that are given per point of a surface, whatever the size of its triangles.

use glam::{DVec3, Vec3};

use super::cholesky::{Cholesky, Row};
use super::triangle_mesh::TriangleMesh;
use crate::parallel::Parallel;

/// In square units. It keeps the system definite at a point that no triangle uses.
const MIN_AREA: f64 = 1e-9;
/// In square units. It keeps a triangle of no area from dividing by zero.
const MIN_TWICE_AREA: f64 = 1e-30;
/// Those of about 89° and 1°. Obtuse corners would make the system indefinite, and slivers would make it stiff.
const COTANGENTS: std::ops::Range<f64> = 0.02..50.0;

/// The cotangent Laplacian and each point's area (the lumped mass matrix), with lengths in multiples of `unit`.
fn laplacian_and_areas(mesh: &TriangleMesh, unit: f32) -> (Vec<Row>, Vec<f64>) {
    let (mut rows, mut areas) = (vec![Row::new(); mesh.points.len()], vec![MIN_AREA; mesh.points.len()]);
    for &[a, b, c] in mesh.triangles.iter() {
        for [apex, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            let side = |end: u32| ((mesh.points[end as usize] - mesh.points[apex as usize]) / unit).as_dvec3();
            let twice_area = side(from).cross(side(to)).length();
            let weight = (side(from).dot(side(to)) / twice_area.max(MIN_TWICE_AREA))
                .clamp(COTANGENTS.start, COTANGENTS.end)
                / 2.0;
            areas[apex as usize] += twice_area / 6.0;
            rows[from as usize].extend([(from, weight), (to, -weight)]);
            rows[to as usize].extend([(to, weight), (from, -weight)]);
        }
    }
    (rows.into_iter().par_map(summed), areas)
}

fn summed(mut row: Row) -> Row {
    row.sort_by_key(|entry| entry.0);
    row.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|entry| entry.1).sum())).collect()
}

/// Spreads values along the surface, by one implicit step of diffusion.
pub struct Blur {
    system: Cholesky,
    areas: Vec<f64>,
}

impl Blur {
    pub fn new(mesh: &TriangleMesh, radius: f32) -> Self {
        let (mut rows, areas) = laplacian_and_areas(mesh, radius);
        rows.iter_mut().zip(&areas).zip(0..).for_each(|((row, &area), point)| row.push((point, area)));
        Self { system: Cholesky::new(&rows, &mesh.points), areas }
    }

    pub fn apply(&self, values: &[Vec3]) -> Vec<Vec3> {
        let amounts = values.iter().zip(&self.areas).map(|(value, area)| value.as_dvec3() * area).collect();
        self.system.solve(amounts).iter().map(|value| value.as_vec3()).collect()
    }
}

/// Fills in the values of some points from the rest, with as little slope and bending as it can.
///
/// The energy is that of Abdrashitov, Raichstat, Monsen and Hill, "Robust Skin Weights Transfer via Weight Inpainting".
pub struct Inpainter {
    system: Cholesky,
    unknown: Vec<usize>,
    /// Per unknown point, its entries for the known ones.
    couplings: Vec<Row>,
}

impl Inpainter {
    /// Every island needs a known point. Bending counts for more than slope over distances below `unit`.
    pub fn new(mesh: &TriangleMesh, is_known: &[bool], unit: f32) -> Self {
        let (laplacian, areas) = laplacian_and_areas(mesh, unit);
        let unknown: Vec<_> = (0..is_known.len()).filter(|&point| !is_known[point]).collect();
        let mut slot_of = vec![0; is_known.len()];
        unknown.iter().zip(0..).for_each(|(&point, slot)| slot_of[point] = slot);
        let energy_row = |&point: &usize| {
            let bending = laplacian[point].iter().flat_map(|&(via, first)| {
                let factor = first / areas[via as usize];
                laplacian[via as usize].iter().map(move |&(other, second)| (other, factor * second))
            });
            let row = summed(bending.chain(laplacian[point].iter().copied()).collect());
            let (couplings, mut own): (Row, Row) = row.into_iter().partition(|entry| is_known[entry.0 as usize]);
            own.iter_mut().for_each(|entry| entry.0 = slot_of[entry.0 as usize]);
            (own, couplings)
        };
        let (rows, couplings): (Vec<_>, Vec<_>) = unknown.iter().par_map(energy_row).into_iter().unzip();
        let positions: Vec<_> = unknown.iter().map(|&point| mesh.points[point]).collect();
        Self { system: Cholesky::new(&rows, &positions), unknown, couplings }
    }

    pub fn fill(&self, values: &mut [Vec3]) {
        let right_side = |couplings: &Row| {
            couplings.iter().map(|&(known, coupling)| values[known as usize].as_dvec3() * -coupling).sum::<DVec3>()
        };
        let solved = self.system.solve(self.couplings.iter().map(right_side).collect());
        self.unknown.iter().zip(solved).for_each(|(&point, value)| values[point] = value.as_vec3());
    }
}
