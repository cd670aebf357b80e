use sinew_formats::glam::{Affine3A, Vec3};
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Outfit, Part, Rig};

use crate::boundary::{self, Result, fills, guarded, item, makes, non_null, succeeds};
use crate::clip::SinewClip;
use crate::matrices::{SinewMatrices, write_matrices};
use crate::pose::SinewPose;
use crate::rig::{SinewJoint, SinewRig};
use crate::shape::SinewControls;
use crate::skin::{SinewSkin, SinewStream};
use crate::values::{SinewMatrix, SinewTransform};

/// The skins that one character wears, its body among them. One pose moves them all.
pub struct SinewOutfit {
    rig: Rig,
    outfit: Outfit<'static>,
    joint_to_model: Vec<Affine3A>,
}

/// Morphs and skins one skin on the CPU.
pub struct SinewSkinner {
    skin: SinewSkin,
    skinner: Skinner<'static>,
}

/// How a vertex's influences are blended.
#[repr(C)]
pub enum SinewSkinning {
    Linear,
    DualQuaternion,
}

/// The posed vertices of one primitive: three floats each, or four for a tangent. A missing attribute is null.
#[repr(C)]
pub struct SinewVertices {
    count: usize,
    positions: *const f32,
    normals: *const f32,
    tangents: *const f32,
}

/// A bounding box's minimum and maximum corners.
#[repr(C)]
pub struct SinewBounds {
    low: [f32; 3],
    high: [f32; 3],
}

fn part_of<'a>(outfit: Option<&'a SinewOutfit>, skin: Option<&SinewSkin>) -> Result<&'a Part<'static>> {
    Ok(non_null(outfit)?.outfit.part(&non_null(skin)?.0).ok_or("the skin is not being worn")?)
}

/// An outfit with nothing in it yet.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_new(rig: Option<&SinewRig>) -> Option<Box<SinewOutfit>> {
    makes(|| {
        let rig = non_null(rig)?.0.clone();
        Ok(SinewOutfit { outfit: Outfit::new(&rig), joint_to_model: vec![Affine3A::IDENTITY; rig.joints().len()], rig })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_free(outfit: Option<Box<SinewOutfit>>) {
    drop(outfit);
}

/// Adds a skin, unless it is worn already.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_put_on(outfit: Option<&mut SinewOutfit>, skin: Option<&SinewSkin>) -> bool {
    succeeds(|| Ok(non_null(outfit)?.outfit.put_on(&non_null(skin)?.0)?))
}

/// Removes a skin, if it is worn.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_take_off(outfit: Option<&mut SinewOutfit>, skin: Option<&SinewSkin>) -> bool {
    succeeds(|| {
        non_null(outfit)?.outfit.take_off(&non_null(skin)?.0);
        Ok(())
    })
}

/// Moves every part to a pose.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_update(outfit: Option<&mut SinewOutfit>, pose: Option<&SinewPose>) -> bool {
    succeeds(|| {
        let SinewOutfit { rig, outfit, .. } = non_null(outfit)?;
        non_null(pose)?.on(rig.id()).map(|pose| outfit.update_from_pose(rig, pose))
    })
}

/// Moves every part to a pose, with controls applied to its joints.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_update_shaped(
    outfit: Option<&mut SinewOutfit>,
    pose: Option<&SinewPose>,
    controls: Option<&SinewControls>,
) -> bool {
    succeeds(|| {
        let SinewOutfit { rig, outfit, joint_to_model } = non_null(outfit)?;
        non_null(controls)?.0.on(rig.id())?.local_to_model(non_null(pose)?.on(rig.id())?, joint_to_model);
        outfit.update(joint_to_model);
        Ok(())
    })
}

/// Moves every part with some matrices. With a `model_to_world`, it also swings their springs through `seconds`.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_update_from(
    outfit: Option<&mut SinewOutfit>,
    matrices: Option<&SinewMatrices>,
    model_to_world: Option<&SinewMatrix>,
    seconds: f32,
) -> bool {
    succeeds(|| {
        let SinewOutfit { rig, outfit, .. } = non_null(outfit)?;
        let joint_to_model = &non_null(matrices)?.0.on(rig.id())?.1;
        match model_to_world {
            Some(model_to_world) => outfit.update_with_springs(joint_to_model, model_to_world.into(), seconds),
            None => outfit.update(joint_to_model),
        }
        Ok(())
    })
}

/// Stills the springs, after a teleport or a cut.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_reset_springs(outfit: Option<&mut SinewOutfit>) -> bool {
    succeeds(|| non_null(outfit).map(|it| it.outfit.reset_springs()))
}

/// Blends the parts' own joints and morph targets towards the motion that they have for a clip, from the next update.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_play(
    outfit: Option<&mut SinewOutfit>,
    clip: Option<&SinewClip>,
    seconds: f64,
    weight: f32,
) -> bool {
    succeeds(|| {
        let clip = &non_null(clip)?.0.value;
        non_null(outfit).map(|it| it.outfit.play(clip.name(), clip.time_at(seconds), weight))
    })
}

/// The number of joints that the parts add. They are numbered on from the rig's.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_appended_count(outfit: Option<&SinewOutfit>) -> usize {
    guarded(|| Ok(non_null(outfit)?.outfit.appended_joints().len()))
}

/// Describes one of those, counted from 0.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_appended(
    outfit: Option<&SinewOutfit>,
    index: usize,
    out: Option<&mut SinewJoint>,
) -> bool {
    fills(out, || Ok(item(non_null(outfit)?.outfit.appended_joints(), index, "appended joint")?.into()))
}

/// Sets the local transform of one of those, from the next update.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_set_appended(
    outfit: Option<&mut SinewOutfit>,
    index: usize,
    to: Option<&SinewTransform>,
) -> bool {
    succeeds(|| {
        let joints = non_null(outfit)?.outfit.appended_to_parent_mut();
        item(joints, index, "appended joint")?;
        joints[index] = (*non_null(to)?).into();
        Ok(())
    })
}

/// Where a joint is, be it the rig's or an appended one.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_joint_to_model(
    outfit: Option<&SinewOutfit>,
    joint: usize,
    out: Option<&mut SinewMatrix>,
) -> bool {
    fills(out, || Ok((*item(non_null(outfit)?.outfit.joint_to_model(), joint, "joint")?).into()))
}

/// Where one of the rig's sockets is.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_socket_to_model(
    outfit: Option<&SinewOutfit>,
    socket: usize,
    out: Option<&mut SinewMatrix>,
) -> bool {
    fills(out, || {
        let SinewOutfit { rig, outfit, .. } = non_null(outfit)?;
        Ok(item(rig.sockets(), socket, "socket")?.to_model(outfit.joint_to_model()).into())
    })
}

/// For culling: the bounding box of all that is worn, in the model's space.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_bounds(outfit: Option<&SinewOutfit>, out: Option<&mut SinewBounds>) -> bool {
    fills(out, || {
        let [low, high] = non_null(outfit)?.outfit.bounds().ok_or("nothing is being worn")?.map(Vec3::into);
        Ok(SinewBounds { low, high })
    })
}

/// Writes the matrix of each of a worn skin's bindings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_outfit_skinning_matrices(
    outfit: Option<&SinewOutfit>,
    skin: Option<&SinewSkin>,
    mesh_to_model: *mut SinewMatrix,
    capacity: usize,
) -> bool {
    succeeds(|| {
        let matrices = part_of(outfit, skin)?.mesh_to_model().iter().map(|&matrix| matrix.into());
        // SAFETY: the caller has room for `capacity` matrices.
        unsafe { boundary::write_all(matrices, mesh_to_model, capacity, "matrices") }
    })
}

/// The same in other axes, for vertices that have been converted to them. `axes` is a SinewAxes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_outfit_skinning_matrices_in(
    outfit: Option<&SinewOutfit>,
    skin: Option<&SinewSkin>,
    axes: u32,
    mesh_to_model: *mut SinewMatrix,
    capacity: usize,
) -> bool {
    // SAFETY: the caller has room for `capacity` matrices.
    succeeds(|| unsafe { write_matrices(part_of(outfit, skin)?.mesh_to_model(), axes, mesh_to_model, capacity) })
}

/// Writes the weight of each of a worn skin's morph targets: those that the pose drives, and those that fit it to
/// the other layers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_outfit_morph_weights(
    outfit: Option<&SinewOutfit>,
    skin: Option<&SinewSkin>,
    pose: Option<&SinewPose>,
    weights: *mut f32,
    capacity: usize,
) -> bool {
    succeeds(|| {
        let pose = non_null(pose)?.on(non_null(outfit)?.rig.id())?;
        // SAFETY: the caller has room for `capacity` weights.
        unsafe { boundary::write_all(part_of(outfit, skin)?.morph_weights(pose), weights, capacity, "weights") }
    })
}

/// A worn primitive's index buffer, without the triangles that other parts cover. Level 0 is the full detail.
/// It lasts until a part is put on or taken off.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_outfit_visible_indices(
    outfit: Option<&SinewOutfit>,
    skin: Option<&SinewSkin>,
    primitive: usize,
    level: usize,
    out: Option<&mut SinewStream>,
) -> bool {
    fills(out, || {
        let part = part_of(outfit, skin)?;
        item(&part.skin().primitives, primitive, "primitive")?;
        SinewStream::new(None, part.visible_indices(primitive, level))
    })
}

/// The skin's bytes must stay until this is freed too.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skinner_new(skin: Option<&SinewSkin>) -> Option<Box<SinewSkinner>> {
    makes(|| {
        non_null(skin).map(|skin| SinewSkinner { skin: SinewSkin(skin.0.clone()), skinner: Skinner::new(&skin.0) })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_skinner_free(skinner: Option<Box<SinewSkinner>>) {
    drop(skinner);
}

/// Poses the skin as an outfit wears it. `method` is a SinewSkinning. Morph targets beyond the weights are off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_skinner_pose(
    skinner: Option<&mut SinewSkinner>,
    method: u32,
    outfit: Option<&SinewOutfit>,
    morph_weights: *const f32,
    weight_count: usize,
) -> bool {
    const METHODS: [(SinewSkinning, Skinning); 2] =
        [(SinewSkinning::Linear, Skinning::Linear), (SinewSkinning::DualQuaternion, Skinning::DualQuaternion)];
    succeeds(|| {
        let (SinewSkinner { skin, skinner }, method) =
            (non_null(skinner)?, item(&METHODS, method as usize, "method")?.1);
        // SAFETY: the caller passes that many weights.
        let weights = unsafe { boundary::slice(morph_weights, weight_count) }?;
        skinner.pose(method, part_of(outfit, Some(skin))?.mesh_to_model(), weights.iter().copied());
        Ok(())
    })
}

/// One primitive, as it was last posed. The arrays last until the next pose.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_skinner_vertices(
    skinner: Option<&SinewSkinner>,
    primitive: usize,
    out: Option<&mut SinewVertices>,
) -> bool {
    fn floats<T>(vectors: &[T]) -> *const f32 {
        if vectors.is_empty() { std::ptr::null() } else { vectors.as_ptr().cast() }
    }
    fills(out, || {
        let it = item(non_null(skinner)?.skinner.vertices(), primitive, "primitive")?;
        let (positions, normals, tangents) = (floats(&it.positions), floats(&it.normals), floats(&it.tangents));
        Ok(SinewVertices { count: it.positions.len(), positions, normals, tangents })
    })
}
