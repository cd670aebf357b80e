//! A bounding volume hierarchy over triangles, for rays and closest points. Boxes and triangles are tested four at a time.

use std::ops::Range;

use glam::{Vec3, Vec4};

/// Marks a child as an index into the leaves.
const LEAF: u32 = 1 << 31;
/// Triangles are widened by this fraction of their size, so that no ray slips between two of them.
const OVERLAP: f32 = 1e-4;
/// Stands in for a zero component of a ray's direction, so that the slab test has no infinity to multiply by zero.
const MIN_DIRECTION: f32 = 1e-12;
/// In square metres. It keeps an edge of no length from dividing by zero.
const MIN_SQUARED_LENGTH: f32 = 1e-30;

/// The x, y and z of four vectors.
type Lanes = [Vec4; 3];

pub struct Bvh {
    /// The root comes first.
    branches: Vec<Branch>,
    leaves: Vec<Leaf>,
}

struct Branch {
    /// The low corners and the high corners. An unused child's box is inside out.
    bounds: [Lanes; 2],
    /// 0 if unused. The box alone does not keep out a point that is not a number.
    children: [u32; 4],
}

/// Repeats a triangle if it has fewer than four.
struct Leaf {
    corner: Lanes,
    edges: [Lanes; 2],
    triangles: [u32; 4],
}

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    /// Of unit length.
    pub direction: Vec3,
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub triangle: usize,
    pub distance: f32,
}

/// The point of a triangle that is closest to some other.
#[derive(Clone, Copy)]
pub struct Closest {
    pub triangle: usize,
    /// One per corner, summing to 1.
    pub barycentrics: Vec3,
    pub distance: f32,
}

impl Bvh {
    pub fn new(points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let corners = |triangle: u32| triangles[triangle as usize].map(|corner| points[corner as usize]);
        let mut items: Vec<_> = (0..triangles.len() as u32).map(|id| (corners(id).iter().sum(), id)).collect();
        let mut tree = Self { branches: Vec::new(), leaves: Vec::with_capacity(items.len().div_ceil(4)) };
        tree.add_branch(&mut items, &corners);
        tree
    }

    fn add_branch(&mut self, items: &mut [(Vec3, u32)], corners: &impl Fn(u32) -> [Vec3; 3]) -> (u32, [Vec3; 2]) {
        let index = self.branches.len();
        self.branches.push(Branch { bounds: Default::default(), children: [0; 4] });
        let mut boxes = [[Vec3::INFINITY, Vec3::NEG_INFINITY]; 4];
        for (slot, quarter) in halves(items).into_iter().flat_map(halves).enumerate() {
            (self.branches[index].children[slot], boxes[slot]) = match quarter.len() {
                0 => continue,
                1..=4 => self.add_leaf(std::array::from_fn(|lane| quarter[lane % quarter.len()].1), corners),
                _ => self.add_branch(quarter, corners),
            };
        }
        self.branches[index].bounds = [0, 1].map(|side| lanes(boxes.map(|bounds| bounds[side])));
        let whole = boxes.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        (index as u32, whole.unwrap_or_default())
    }

    fn add_leaf(&mut self, triangles: [u32; 4], corners: &impl Fn(u32) -> [Vec3; 3]) -> (u32, [Vec3; 2]) {
        let corners = triangles.map(corners);
        let edges = [1, 2].map(|end| lanes(corners.map(|triangle| triangle[end] - triangle[0])));
        self.leaves.push(Leaf { corner: lanes(corners.map(|triangle| triangle[0])), edges, triangles });
        let [low, high] = bounds(corners.into_iter().flatten());
        let slack = (high - low).max_element() * OVERLAP;
        ((self.leaves.len() - 1) as u32 | LEAF, [low - slack, high + slack])
    }

    /// The nearest of the triangles that pass `filter`, from either side.
    pub fn first_hit(&self, ray: Ray, span: Range<f32>, filter: impl Fn(usize) -> bool) -> Option<Hit> {
        self.trace::<false>(ray, span, filter)
    }

    /// Whether there is a [`first_hit`](Self::first_hit), which is quicker to tell.
    pub fn blocks(&self, ray: Ray, span: Range<f32>, filter: impl Fn(usize) -> bool) -> bool {
        self.trace::<true>(ray, span, filter).is_some()
    }

    fn trace<const ANY: bool>(&self, ray: Ray, mut span: Range<f32>, filter: impl Fn(usize) -> bool) -> Option<Hit> {
        let (origin, direction) = (splat(ray.origin), splat(ray.direction));
        let inverse_direction = ray.direction.map(|along| 1.0 / along.abs().max(MIN_DIRECTION).copysign(along));
        let entry_side = [inverse_direction.x, inverse_direction.y, inverse_direction.z]
            .map(|inverse_direction| usize::from(inverse_direction < 0.0));
        let inverse_direction = splat(inverse_direction);
        let (mut stack, mut found) = (Stack::new(0), None);
        while let Some(child) = stack.pop() {
            if child & LEAF == 0 {
                let branch = &self.branches[child as usize];
                let slab =
                    |side: usize, axis: usize| (branch.bounds[side][axis] - origin[axis]) * inverse_direction[axis];
                let [x, y, z] = entry_side;
                let enter = slab(x, 0).max(slab(y, 1)).max(slab(z, 2).max(Vec4::splat(span.start)));
                let leave = slab(x ^ 1, 0).min(slab(y ^ 1, 1)).min(slab(z ^ 1, 2).min(Vec4::splat(span.end)));
                let entered = set_lanes(enter.cmple(leave).bitmask()).map(|lane| branch.children[lane]);
                entered.filter(|&child| child != 0).for_each(|child| stack.push(child));
                continue;
            }
            let leaf = &self.leaves[(child ^ LEAF) as usize];
            let (crossed, distances) = leaf.intersect(&origin, &direction);
            for lane in set_lanes(crossed) {
                let (triangle, distance) = (leaf.triangles[lane] as usize, distances[lane]);
                if span.contains(&distance) && filter(triangle) {
                    (found, span.end) = (Some(Hit { triangle, distance }), distance);
                    if ANY {
                        return found;
                    }
                }
            }
        }
        found
    }

    /// The closest point, within `radius`, on the triangles that pass `filter`.
    pub fn closest(&self, point: Vec3, mut radius: f32, filter: impl Fn(usize) -> bool) -> Option<Closest> {
        let (mut stack, mut found, at) = (Stack::new((0.0, 0)), None, splat(point));
        while let Some((squared_gap, child)) = stack.pop() {
            if squared_gap >= radius * radius {
                continue;
            } else if child & LEAF == 0 {
                let Branch { bounds: [low, high], children } = &self.branches[child as usize];
                let gap = [0, 1, 2].map(|axis| (low[axis] - at[axis]).max(at[axis] - high[axis]).max(Vec4::ZERO));
                let squared_gaps = dot(&gap, &gap);
                let mut nearest_last = [0, 1, 2, 3].map(|lane| (squared_gaps[lane], children[lane]));
                nearest_last.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
                let near = nearest_last.into_iter().filter(|&(gap, child)| gap < radius * radius && child != 0);
                near.for_each(|entry| stack.push(entry));
                continue;
            }
            let leaf = &self.leaves[(child ^ LEAF) as usize];
            for (lane, triangle) in leaf.triangles.map(|triangle| triangle as usize).into_iter().enumerate() {
                let vector = |[x, y, z]: &Lanes| Vec3::new(x[lane], y[lane], z[lane]);
                let (barycentrics, distance) =
                    closest_on_triangle(point - vector(&leaf.corner), vector(&leaf.edges[0]), vector(&leaf.edges[1]));
                if distance < radius && filter(triangle) {
                    (found, radius) = (Some(Closest { triangle, barycentrics, distance }), distance);
                }
            }
        }
        found
    }
}

impl Leaf {
    /// Möller and Trumbore's test: a bit for each triangle that the line crosses, and how far along it does.
    #[inline]
    fn intersect(&self, origin: &Lanes, direction: &Lanes) -> (u32, Vec4) {
        let offset = [origin[0] - self.corner[0], origin[1] - self.corner[1], origin[2] - self.corner[2]];
        let (across, up) = (cross(direction, &self.edges[1]), cross(&offset, &self.edges[0]));
        let scale = dot(&self.edges[0], &across).recip();
        let (u, v) = (dot(&offset, &across) * scale, dot(direction, &up) * scale);
        let least = Vec4::splat(-OVERLAP);
        let inside = u.cmpge(least) & v.cmpge(least) & (Vec4::ONE - u - v).cmpge(least);
        (inside.bitmask(), dot(&self.edges[1], &up) * scale)
    }
}

/// The tree is balanced, so even 2³² triangles leave under 64 children waiting.
struct Stack<T> {
    entries: [T; 64],
    len: usize,
}

impl<T: Copy> Stack<T> {
    fn new(first: T) -> Self {
        Self { entries: [first; 64], len: 1 }
    }

    fn push(&mut self, entry: T) {
        self.entries[self.len] = entry;
        self.len += 1;
    }

    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.entries[self.len])
    }
}

/// The low and the high corner of the box round some points.
pub fn bounds(points: impl IntoIterator<Item = Vec3>) -> [Vec3; 2] {
    points.into_iter().fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[low, high], at| [low.min(at), high.max(at)])
}

/// Splits across the longest side, near the median, so that the first half fills whole leaves.
pub(super) fn halves(items: &mut [(Vec3, u32)]) -> [&mut [(Vec3, u32)]; 2] {
    let middle = (items.len().div_ceil(8) * 4).min(items.len());
    if middle < items.len() {
        let [low, high] = bounds(items.iter().map(|item| item.0));
        let axis = (high - low).max_position();
        items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    }
    items.split_at_mut(middle).into()
}

/// For the triangle with corners at zero, `b` and `c`: the barycentric coordinates of the closest point, and its distance.
fn closest_on_triangle(point: Vec3, b: Vec3, c: Vec3) -> (Vec3, f32) {
    let normal = b.cross(c);
    let [v, w] = [point.cross(c), b.cross(point)].map(|area| area.dot(normal) / normal.length_squared());
    let measured = |barycentrics: Vec3| (barycentrics, point.distance(b * barycentrics.y + c * barycentrics.z));
    if v >= 0.0 && w >= 0.0 && v + w <= 1.0 {
        return measured(Vec3::new(1.0 - v - w, v, w));
    }
    let along = |from: Vec3, edge: Vec3| {
        ((point - from).dot(edge) / edge.length_squared().max(MIN_SQUARED_LENGTH)).clamp(0.0, 1.0)
    };
    let (ab, ac, bc) = (along(Vec3::ZERO, b), along(Vec3::ZERO, c), along(b, c - b));
    let nearer = |a: (Vec3, f32), b: (Vec3, f32)| if b.1 < a.1 { b } else { a };
    let on_ab_or_ac = nearer(measured(Vec3::new(1.0 - ab, ab, 0.0)), measured(Vec3::new(1.0 - ac, 0.0, ac)));
    nearer(on_ab_or_ac, measured(Vec3::new(0.0, 1.0 - bc, bc)))
}

#[inline]
fn set_lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

fn lanes([a, b, c, d]: [Vec3; 4]) -> Lanes {
    [Vec4::new(a.x, b.x, c.x, d.x), Vec4::new(a.y, b.y, c.y, d.y), Vec4::new(a.z, b.z, c.z, d.z)]
}

#[inline]
fn splat(vector: Vec3) -> Lanes {
    [Vec4::splat(vector.x), Vec4::splat(vector.y), Vec4::splat(vector.z)]
}

#[inline]
fn dot(a: &Lanes, b: &Lanes) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
fn cross(a: &Lanes, b: &Lanes) -> Lanes {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
