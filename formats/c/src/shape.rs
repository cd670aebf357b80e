use std::ffi::c_void;

use sinew_formats::glam::Quat;
use sinew_formats::shape::{Control, Controls, Shape};

use crate::boundary::{self, Result, fills, item, makes, non_null, succeeds};
use crate::pose::ForRig;
use crate::rig::SinewRig;
use crate::skin::SinewSkin;
use crate::values::SinewText;

/// The sliders that were left live for one rig.
pub struct SinewShape(ForRig<Shape>);

/// A change to each joint of one character, on top of whatever a clip does to it.
pub struct SinewControls(pub(crate) ForRig<Controls>);

/// How much a shape has.
#[repr(C)]
pub struct SinewShapeInfo {
    slider_count: usize,
    preset_count: usize,
}

/// One number that a player sets. `value` is what it is until then.
#[repr(C)]
pub struct SinewSlider {
    name: SinewText,
    least: f32,
    greatest: f32,
    value: f32,
}

/// A value for every slider. They last as long as the shape.
#[repr(C)]
pub struct SinewPreset {
    name: SinewText,
    values: *const f32,
}

/// `offset` is in the parent's space, and `turn` a unit quaternion about the joint's own axes. `scale` changes its skin
/// and props, and `branch_scale` all that is below it too.
#[repr(C)]
pub struct SinewControl {
    offset: [f32; 3],
    turn: [f32; 4],
    scale: [f32; 3],
    branch_scale: f32,
}

/// # Safety
/// As for [`boundary::slice`].
unsafe fn values_of<'a>(shape: &Shape, first: *const f32, count: usize) -> Result<&'a [f32]> {
    match shape.sliders().len() {
        // SAFETY: the caller vouches for it.
        sliders if sliders == count => unsafe { boundary::slice(first, count) },
        sliders => Err(format!("there are {count} values for {sliders} sliders").into()),
    }
}

/// Loads a .shape file. The bytes are not needed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_shape_load(
    bytes: *const c_void,
    length: usize,
    rig: Option<&SinewRig>,
) -> Option<Box<SinewShape>> {
    makes(|| {
        // SAFETY: the caller passes that many bytes.
        let (bytes, rig) = (unsafe { boundary::slice(bytes.cast(), length) }?, non_null(rig)?);
        Ok(SinewShape(ForRig::new(rig, Shape::parse(bytes, &rig.0)?)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_shape_free(shape: Option<Box<SinewShape>>) {
    drop(shape);
}

/// Describes it.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_shape_info(shape: Option<&SinewShape>, out: Option<&mut SinewShapeInfo>) -> bool {
    fills(out, || {
        let shape = &non_null(shape)?.0.value;
        Ok(SinewShapeInfo { slider_count: shape.sliders().len(), preset_count: shape.presets().len() })
    })
}

/// Describes one slider.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_shape_slider(shape: Option<&SinewShape>, slider: usize, out: Option<&mut SinewSlider>) -> bool {
    fills(out, || {
        let it = item(non_null(shape)?.0.value.sliders(), slider, "slider")?;
        Ok(SinewSlider { name: it.name.as_str().into(), least: it.range[0], greatest: it.range[1], value: it.value })
    })
}

/// Describes one preset.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_shape_preset(shape: Option<&SinewShape>, preset: usize, out: Option<&mut SinewPreset>) -> bool {
    fills(out, || {
        let preset = item(non_null(shape)?.0.value.presets(), preset, "preset")?;
        Ok(SinewPreset { name: preset.name.as_str().into(), values: preset.values.as_ptr() })
    })
}

/// Overwrites all the controls with what the sliders do at these values, one for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_shape_set_controls(
    shape: Option<&SinewShape>,
    values: *const f32,
    count: usize,
    controls: Option<&mut SinewControls>,
) -> bool {
    succeeds(|| {
        let ForRig { rig, value: shape } = &non_null(shape)?.0;
        // SAFETY: the caller passes that many values.
        shape.set_controls(unsafe { values_of(shape, values, count) }?, non_null(controls)?.0.on_mut(*rig)?);
        Ok(())
    })
}

/// The weight that these values give one of a skin's morph targets. It is left as it is if no slider drives that one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_shape_morph_weight(
    shape: Option<&SinewShape>,
    values: *const f32,
    count: usize,
    skin: Option<&SinewSkin>,
    morph: usize,
    weight: Option<&mut f32>,
) -> bool {
    succeeds(|| {
        let (shape, morph, weight) =
            (&non_null(shape)?.0.value, item(&non_null(skin)?.0.morphs, morph, "morph target")?, non_null(weight)?);
        // SAFETY: the caller passes that many values.
        if let Some(driven) = shape.morph_weight(morph.name, unsafe { values_of(shape, values, count) }?) {
            *weight = driven;
        }
        Ok(())
    })
}

/// Controls that change nothing yet.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_controls_new(rig: Option<&SinewRig>) -> Option<Box<SinewControls>> {
    makes(|| non_null(rig).map(|rig| SinewControls(ForRig::new(rig, Controls::new(&rig.0)))))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_controls_free(controls: Option<Box<SinewControls>>) {
    drop(controls);
}

/// Reads one joint's control.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_controls_get(
    controls: Option<&SinewControls>,
    joint: usize,
    out: Option<&mut SinewControl>,
) -> bool {
    fills(out, || {
        let Control { offset, turn, scale, branch_scale, .. } =
            *item(non_null(controls)?.0.value.joints(), joint, "joint")?;
        Ok(SinewControl { offset: offset.into(), turn: turn.into(), scale: scale.into(), branch_scale })
    })
}

/// Changes it, after the sliders have set theirs.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_controls_set(
    controls: Option<&mut SinewControls>,
    joint: usize,
    to: Option<&SinewControl>,
) -> bool {
    succeeds(|| {
        let (joints, to) = (non_null(controls)?.0.value.joints_mut(), non_null(to)?);
        item(joints, joint, "joint")?;
        let control = &mut joints[joint];
        (control.offset, control.turn) = (to.offset.into(), Quat::from_array(to.turn));
        (control.scale, control.branch_scale) = (to.scale.into(), to.branch_scale);
        Ok(())
    })
}
