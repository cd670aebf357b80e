use sinew_formats::Rig;
use sinew_formats::glam::Affine3A;
use sinew_formats::posing::Poser;

use crate::boundary::{self, Result, item, makes, non_null, succeeds};
use crate::pose::{ForRig, SinewPose};
use crate::rig::SinewRig;
use crate::shape::SinewControls;
use crate::values::{SinewMatrix, axes_of};

/// A matrix from each joint to the model, for posing and for work without an outfit.
pub struct SinewMatrices(pub(crate) ForRig<(Rig, Vec<Affine3A>)>);

/// For a call that changes a pose and its matrices by something that was made for a rig.
pub(crate) fn poser_for<'a, T>(
    tool: &ForRig<T>,
    pose: Option<&'a mut SinewPose>,
    matrices: Option<&'a mut SinewMatrices>,
) -> Result<Poser<'a>> {
    let (rig, joint_to_model) = non_null(matrices)?.0.on_mut(tool.rig)?;
    Ok(Poser::new(rig, non_null(pose)?.on_mut(tool.rig)?, joint_to_model))
}

/// # Safety
/// `out` is null, or has room for `capacity` matrices.
pub(crate) unsafe fn write_matrices(
    matrices: &[Affine3A],
    axes: u32,
    out: *mut SinewMatrix,
    capacity: usize,
) -> Result<()> {
    let axes = axes_of(axes)?;
    // SAFETY: the caller vouches for it.
    unsafe { boundary::write_all(matrices.iter().map(|&it| axes.matrix(it).into()), out, capacity, "matrices") }
}

/// They start as the identity.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_matrices_new(rig: Option<&SinewRig>) -> Option<Box<SinewMatrices>> {
    let matrices = |rig: &Rig| (rig.clone(), vec![Affine3A::IDENTITY; rig.joints().len()]);
    makes(|| non_null(rig).map(|rig| SinewMatrices(ForRig::new(rig, matrices(&rig.0)))))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_matrices_free(matrices: Option<Box<SinewMatrices>>) {
    drop(matrices);
}

/// Composes a pose's hierarchy. The controls may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_matrices_compose(
    matrices: Option<&mut SinewMatrices>,
    pose: Option<&SinewPose>,
    controls: Option<&SinewControls>,
) -> bool {
    succeeds(|| {
        let (rig, joint_to_model) = &mut non_null(matrices)?.0.value;
        let pose = non_null(pose)?.on(rig.id())?;
        match controls {
            Some(controls) => controls.0.on(rig.id())?.local_to_model(pose, joint_to_model),
            None => rig.local_to_model(pose, joint_to_model),
        }
        Ok(())
    })
}

/// Composes again only a joint and all below it.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_matrices_compose_branch(
    matrices: Option<&mut SinewMatrices>,
    pose: Option<&SinewPose>,
    top: usize,
) -> bool {
    succeeds(|| {
        let (rig, joint_to_model) = &mut non_null(matrices)?.0.value;
        item(joint_to_model, top, "joint")?;
        non_null(pose)?.on(rig.id()).map(|pose| rig.branch_to_model(top, pose, joint_to_model))
    })
}

/// Writes them all. `axes` is a SinewAxes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_matrices_get_all(
    matrices: Option<&SinewMatrices>,
    axes: u32,
    joint_to_model: *mut SinewMatrix,
    capacity: usize,
) -> bool {
    // SAFETY: the caller has room for `capacity` matrices.
    succeeds(|| unsafe { write_matrices(&non_null(matrices)?.0.value.1, axes, joint_to_model, capacity) })
}
