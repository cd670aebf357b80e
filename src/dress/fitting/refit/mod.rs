//! Carries an outfit to a body of other proportions.
//!
//! Rebinding first scales it along and across each region of the body. The lengths come from the two skeletons, and
//! the girths from the old body's skin, or from the outfit's inner surface if there is no old body. What is left of the
//! difference between the two skins then moves the cloth.

mod body_delta;
mod doubts;
mod girth;
mod interior;
mod skin_regions;

use std::sync::Arc;

use body_delta::BodyDelta;
pub(super) use doubts::{Refitted, doubts};
use girth::{Girths, Measured};
use glam::{DAffine3, DVec3, Vec3};
use sinew_core::diagnostic::Result;
use sinew_core::geometry::bvh::bounds;
use sinew_core::model::{NodeId, Scene};
pub(super) use skin_regions::SkinRegions;

use super::FitOptions;
use super::authored::AuthoredShape;
use super::body_surface::BodySurface;
use super::welded_mesh::{WeldedMesh, require_in_range};
use crate::rebind::{OutfitOptions, OutfitReport, Proportions, Regions, rebind_in_place};
use crate::soles::Soles;

/// Outfits of a set whose scales agree within this ratio were made for one body, and are measured together.
const SAME_SCALE_RATIO: f64 = 0.02;
/// The most that a garment is taken in by, as a fraction of the body's size, so that one that is meant to be loose stays so.
const TAKE_IN: f32 = 0.02;
/// That grows with the body's girth, up to this many times.
const MAX_TAKE_IN_GROWTH: f64 = 2.5;
/// How far a refit may leave cloth under the floor, as a fraction of the body's size: a sole's thickness.
const MAX_SOLE_DEPTH: f32 = 0.006;

/// How some outfits get from the body that they were made for to this one.
pub(super) struct Refit {
    pub(super) proportions: Proportions,
    /// There is none without an old body.
    delta: Option<BodyDelta>,
}

/// Works out refits on copies of the body, before any outfit is on it.
pub(super) struct RefitPlanner<'a> {
    undressed: Scene,
    body: &'a BodySurface,
    regions: Arc<Regions>,
}

impl<'a> RefitPlanner<'a> {
    pub(super) fn new(scene: &Scene, body: &'a BodySurface) -> Self {
        Self { undressed: scene.clone().with_clips(Vec::new()), body, regions: Regions::of(scene).into() }
    }

    /// A refit for each outfit that asks for one.
    pub(super) fn plan(
        &self,
        outfits: &[Scene],
        options: &[FitOptions],
        rebinding: &[OutfitOptions],
    ) -> Result<Vec<Option<Arc<Refit>>>> {
        let mut refits: Vec<Option<Arc<Refit>>> = vec![None; outfits.len()];
        for (index, own) in options.iter().enumerate() {
            let Some(old) = &own.made_for else { continue };
            let earlier = options[..index].iter().position(|other| other.made_for == own.made_for);
            refits[index] = match earlier {
                Some(earlier) => refits[earlier].clone(),
                None => Some(self.plan_from(old).map_err(|error| error.in_source_of(old))?.into()),
            };
        }
        let is_guessed = |index: usize| options[index].refit && options[index].made_for.is_none();
        if !(0..outfits.len()).any(is_guessed) {
            return Ok(refits);
        }

        let lengths = self.lengths_only();
        let rebinding: Vec<_> =
            rebinding.iter().map(|own| OutfitOptions { proportions: Some(&lengths), ..*own }).collect();
        let (scene, reports) = self.tried_on(outfits, &rebinding)?;
        let scale = |index: usize| reports[index].parts.first().map_or(1.0, |part| part.scale);
        for index in (0..outfits.len()).filter(|&index| is_guessed(index)) {
            if refits[index].is_some() {
                continue;
            }
            let is_alike = |&other: &usize| {
                let is_of_set = options[index].set.is_some() && options[other].set == options[index].set;
                other == index
                    || (is_of_set && is_guessed(other) && (scale(other) / scale(index) - 1.0).abs() < SAME_SCALE_RATIO)
            };
            let group: Vec<_> = (index..outfits.len()).filter(is_alike).collect();
            let nodes: Vec<_> = group.iter().flat_map(|&it| reports[it].nodes.iter().copied()).collect();
            let girths = self.girths(&scene, &nodes, Measured::Cloth).map_err(|it| it.in_source_of(&outfits[index]))?;
            let refit = Arc::new(Refit { proportions: Proportions { girths, ..self.lengths_only() }, delta: None });
            group.into_iter().for_each(|member| refits[member] = Some(refit.clone()));
        }
        Ok(refits)
    }

    fn plan_from(&self, old: &Scene) -> Result<Refit> {
        let tried_on = |proportions: &Proportions| {
            let options =
                OutfitOptions { fold_bones: true, proportions: Some(proportions), ..OutfitOptions::default() };
            self.tried_on(std::slice::from_ref(old), &[options]).map(|(scene, mut reports)| (scene, reports.remove(0)))
        };
        let mut proportions = self.lengths_only();
        let (scene, report) = tried_on(&proportions)?;
        proportions.girths = self.girths(&scene, &report.nodes, Measured::Skin)?;
        proportions.old_joints = vec![None; self.undressed.nodes.len()];
        report.scaled_joints.iter().for_each(|&(node, position)| proportions.old_joints[node] = Some(position));
        let (scene, report) = tried_on(&proportions)?;
        let delta = BodyDelta::new(&scene, &BodySurface::new(&scene, &report.nodes)?, self.body, &self.regions);
        Ok(Refit { proportions, delta: Some(delta) })
    }

    fn lengths_only(&self) -> Proportions {
        let girths = vec![DAffine3::IDENTITY; self.regions.all.len()];
        Proportions { regions: self.regions.clone(), girths, old_joints: Vec::new() }
    }

    /// The warnings are left to the real rebinding.
    fn tried_on(&self, outfits: &[Scene], options: &[OutfitOptions]) -> Result<(Scene, Vec<OutfitReport>)> {
        let mut scene = self.undressed.clone();
        let report = rebind_in_place(&mut scene, outfits, options)?.value;
        Ok((scene, report.outfits))
    }

    fn girths(&self, scene: &Scene, old: &[NodeId], measured: Measured) -> Result<Vec<DAffine3>> {
        let pose = BodySurface::or_bare(scene, &[])?.neutral_pose(scene);
        require_in_range(scene, old, &pose)?;
        let surface = |mesh: &WeldedMesh| SkinRegions::new(scene, mesh, &pose, &self.regions);
        let (old, new) = (surface(&WeldedMesh::new(scene, old, &pose)), surface(&self.body.mesh));
        Ok(Girths { regions: &self.regions, old: &old, new: &new, measured, size: self.body.size }.per_region())
    }
}

impl Refit {
    /// How far cloth may be taken in afterwards, as a fraction of the body's size. An old body gives it its ease instead.
    ///
    /// A region is scaled as a whole, so one that grows much is left loose wherever the new body is thin.
    pub(super) fn take_in(&self) -> Option<f32> {
        let growth = self.proportions.girths.iter().map(|it| it.matrix3.determinant().sqrt()).fold(1.0, f64::max);
        self.delta.is_none().then_some(TAKE_IN * growth.min(MAX_TAKE_IN_GROWTH) as f32)
    }

    /// Corrects a rebound outfit by the surfaces, and returns the largest displacement.
    pub(super) fn apply(&self, scene: &mut Scene, body: &BodySurface, parts: &[NodeId], shape: &AuthoredShape) -> f32 {
        let pose = body.neutral_pose(scene);
        let garment = WeldedMesh::new(scene, parts, &pose);
        let cloth = SkinRegions::new(scene, &garment, &pose, &self.proportions.regions);
        let mut points = cloth.mesh.points.clone();
        if let Some(delta) = &self.delta {
            let displacements = delta.transfer(&cloth, &self.proportions, body.size);
            points.iter_mut().zip(displacements).for_each(|(point, by)| *point += by);
        }
        let bone_distance = |point: usize, at: DVec3| {
            cloth.region_at(point).map_or(f64::MAX, |it| self.proportions.regions.closest_on_axis(it, at).distance(at))
        };
        shape.restore_buckles(&garment, &mut points, body.size, &bone_distance);
        let displacements: Vec<_> = points.iter().zip(&cloth.mesh.points).map(|(to, from)| to - from).collect();
        garment.displace(scene, &pose, &displacements);
        max_length(&displacements)
    }
}

/// Gathers up what a refit has left under the floor, such as a long hem on short legs.
///
/// `lift` gives the thickness of a sole that is meant to be there, as a fraction of the body's size.
pub(super) fn keep_above_floor(scene: &mut Scene, body: &BodySurface, parts: &[NodeId], lift: &dyn Fn() -> f32) {
    let parts: Vec<_> = parts.iter().copied().filter(|&part| scene.nodes[part].skin.is_some()).collect();
    let (pose, Some(floor)) = (body.bind_pose(scene), body.soles) else { return };
    let garment = WeldedMesh::new(scene, &parts, &pose);
    let (points, mut floor) = (garment.points(scene, &pose), floor - MAX_SOLE_DEPTH * body.size);
    let lowest = bounds(points.iter().copied())[0].y;
    if lowest < floor {
        floor -= lift() * body.size;
    }
    let depth = floor - lowest;
    if depth > 0.0 {
        // Halving the heights in a band as tall as the excess is deep keeps the cloth's layers in order.
        let lifts: Vec<_> = points.iter().map(|at| Vec3::Y * (floor + depth - at.y).max(0.0) / 2.0).collect();
        garment.displace(scene, &pose, &lifts);
    }
}

/// How far an outfit's soles raise the body that it was made for, as a fraction of that body's size.
pub(super) fn lift_on(made_for: &Scene, outfit: &Scene) -> Option<f32> {
    let mut scene = made_for.clone().with_clips(Vec::new());
    let bare: Vec<_> = scene.mesh_instances().map(|(node, ..)| node).collect();
    let (soles, size) = (Soles::of(&scene, &bare), BodySurface::new(&scene, &bare).ok()?.size);
    let options = OutfitOptions { fold_bones: true, ..OutfitOptions::default() };
    let report = rebind_in_place(&mut scene, std::slice::from_ref(outfit), &[options]).ok()?.value;
    Some(soles.lift_for(&scene, &report.outfits[0].nodes)? as f32 / size)
}

pub(super) fn max_length(displacements: &[Vec3]) -> f32 {
    displacements.iter().map(|by| by.length()).fold(0.0, f32::max)
}
