//! Compares two scenes by what they look like, whatever their formats.

mod clips;
mod joints;
mod meshes;
mod pairing;
mod report;
mod vertices;

use self::joints::Joints;
use self::report::LargestGaps;
use self::vertices::VertexPairs;
use glam::DAffine3;
pub use report::{Change, Difference, Gap, GapKind};
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::geometry::bvh::bounds;
use sinew_core::model::{Pose, Scene};
use sinew_core::parallel::Parallel;

/// In metres. It is the packer's default error.
const MIN_DEFAULT_TOLERANCE: f64 = 1e-4;
/// Rounding to single precision grows with a scene, so the default tolerance is at least this fraction of its size.
const DEFAULT_RELATIVE_TOLERANCE: f64 = 2e-5;

/// How to compare.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct DiffOptions {
    /// The farthest apart that two points may be and count as the same [default: 0.1mm, or 1/50,000 of a scene over 5m]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", allow_hyphen_values = true))]
    pub tolerance: Option<Length>,
    /// Measure at this distance from each joint, so that its rotation counts; 0m compares only positions
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", default_value_t = Self::default().shell, allow_hyphen_values = true))]
    pub shell: Length,
    /// Accept changes with this code, such as clip-added (may be repeated)
    #[cfg_attr(feature = "cli", arg(long, value_name = "CODE", value_delimiter = ',', value_parser = report::CODES, hide_possible_values = true))]
    pub allow: Vec<String>,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self { tolerance: None, shell: Length::from_metres(0.03), allow: Vec::new() }
    }
}

/// One scene in one pose.
struct PosedScene<'a> {
    scene: &'a Scene,
    pose: Pose,
    node_to_world: Vec<DAffine3>,
}

impl<'a> PosedScene<'a> {
    fn new(scene: &'a Scene, pose: Pose) -> Self {
        Self { scene, node_to_world: scene.node_to_world(&pose), pose }
    }

    fn vertices(&self, node: usize) -> Vec<glam::DVec3> {
        self.scene.posed_vertices(node, &self.pose, &self.node_to_world)
    }

    fn size(&self) -> f64 {
        let vertices = self.scene.mesh_instances().flat_map(|(node, ..)| self.vertices(node));
        let bones = self.node_to_world.iter().zip(self.scene.bone_mask()).filter(|&(_, is_bone)| is_bone);
        let [low, high] = bounds(vertices.chain(bones.map(|(bone, _)| bone.translation)).map(|at| at.as_vec3()));
        Some(f64::from((high - low).max_element())).filter(|size| size.is_finite()).unwrap_or_default()
    }
}

/// Says what has changed from `a` to `b`. A difference is a finding, not an error.
pub fn diff(a: &Scene, b: &Scene, options: &DiffOptions) -> Result<Difference> {
    let mut lengths = options.tolerance.into_iter().chain([options.shell]);
    if let Some(length) = lengths.find(|length| !(0.0..=f64::from(f32::MAX)).contains(&length.metres())) {
        return Err(Error::new("bad-length", format!("cannot measure to {length}")).help("give a positive length"));
    }
    [a, b].into_iter().try_for_each(|scene| scene.validate().map_err(|error| error.in_source_of(scene)))?;
    let rest = [a, b].map(|scene| PosedScene::new(scene, scene.rest_pose()));
    let by_size = || (DEFAULT_RELATIVE_TOLERANCE * rest[0].size().min(rest[1].size())).max(MIN_DEFAULT_TOLERANCE);
    let tolerance = options.tolerance.map_or_else(by_size, Length::metres);

    let mut changes = Vec::new();
    let nodes = pairing::nodes(&rest);
    let joints = Joints::new(&rest, &nodes, options.shell.metres(), &mut changes);
    let meshes = meshes::pair([a, b], &nodes, &mut changes);
    let test_pose = vertices::test_pose(&rest, &nodes);
    let mesh_vertices: Vec<_> = meshes.into_iter().par_map(|pair| VertexPairs::new(&rest, &test_pose, pair, tolerance));

    let mut worst = LargestGaps::default();
    worst.extend(joints.gap(GapKind::RestPose, &rest, &joints.rest_points));
    for vertex_pairs in &mesh_vertices {
        worst.extend(vertex_pairs.gap(GapKind::RestVertices, &rest));
        worst.extend(vertex_pairs.deformation_gaps(&rest, &test_pose));
    }
    for pair in clips::pair([a, b], &mut changes) {
        worst.extend(clips::gaps([a, b], &pair, &joints, &mesh_vertices)?);
    }
    Ok(Difference::new(changes, worst, tolerance, &options.allow))
}
