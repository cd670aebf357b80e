//! Which points of a surface are joined to which.

use std::collections::BinaryHeap;

use glam::Vec3;

/// For each point, the lowest-numbered point of its connected component, by union-find.
pub fn islands(point_count: usize, triangles: &[[u32; 3]]) -> Vec<usize> {
    fn root(parents: &mut [usize], mut point: usize) -> usize {
        while parents[point] != point {
            parents[point] = parents[parents[point]];
            point = parents[point];
        }
        point
    }
    let mut parents: Vec<_> = (0..point_count).collect();
    for edge in triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c]]) {
        let [a, b] = edge.map(|end| root(&mut parents, end as usize));
        parents[a.max(b)] = a.min(b);
    }
    (0..point_count).map(|point| root(&mut parents, point)).collect()
}

/// For each point, those that share an edge with it.
pub fn neighbours(point_count: usize, triangles: &[[u32; 3]]) -> Vec<Vec<u32>> {
    let mut rings = vec![Vec::new(); point_count];
    for (point, others) in triangles.iter().flat_map(|&[a, b, c]| [(a, [b, c]), (b, [c, a]), (c, [a, b])]) {
        rings[point as usize].extend(others);
    }
    for ring in &mut rings {
        ring.sort_unstable();
        ring.dedup();
    }
    rings
}

/// Raises heights, none of them negative, until they fall by at most `slope` along any edge, as poured sand does.
pub fn limit_slope(heights: &mut [f32], points: &[Vec3], neighbours: &[Vec<u32>], slope: f32) {
    // Positive floats sort as their bits do.
    let raised = heights.iter().enumerate().filter(|(_, height)| **height > 0.0);
    let mut highest_first: BinaryHeap<_> = raised.map(|(point, height)| (height.to_bits(), point)).collect();
    while let Some((bits, point)) = highest_first.pop() {
        if bits != heights[point].to_bits() {
            continue;
        }
        for other in neighbours[point].iter().map(|&other| other as usize) {
            let height = heights[point] - slope * points[point].distance(points[other]);
            if height > heights[other] {
                heights[other] = height;
                highest_first.push((height.to_bits(), other));
            }
        }
    }
}
