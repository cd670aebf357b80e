//! Shapes a character with sliders that drive morph targets and bones.
//!
//! Sliders set the character's build, and expressions animate it. The two never share a morph target, so a shaped face
//! still animates.

mod bones;
mod morphs;
mod options;
mod resolve;

use std::collections::BTreeMap;

pub use options::{BoneChange, ShapeOptions, SliderOptions};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::Scene;
use sinew_formats::Rig;
use sinew_formats::shape::{Control, Preset, Shape, Slider};

/// A character's sliders, checked against it and set to their values.
///
/// They refer to bones and morph targets by name, so they apply to the character in any of its looks.
#[derive(Clone, Debug, Default)]
pub struct Sliders {
    sliders: Vec<NamedSlider>,
    /// A value for every slider.
    presets: BTreeMap<String, Vec<f32>>,
}

#[derive(Clone, Debug)]
struct NamedSlider {
    /// Without joints, which `bones` has by name.
    slider: Slider,
    bones: Vec<(String, Control)>,
    is_live: bool,
}

impl Sliders {
    /// Checks every name and value in `options`.
    pub fn new(scene: &Scene, options: &ShapeOptions) -> Result<Self> {
        resolve::resolve(scene, options)
    }

    /// The sliders of a `.shape` file, which are all live.
    #[doc(hidden)]
    pub fn unpack(shape: &Shape, rig: &Rig) -> Self {
        let named = |slider: &Slider| {
            let mut slider = slider.clone();
            let bones =
                slider.joints.drain(..).map(|(joint, control)| (rig.joints()[joint].name.clone(), control)).collect();
            NamedSlider { slider, bones, is_live: true }
        };
        let presets = shape.presets().iter().map(|preset| (preset.name.clone(), preset.values.clone())).collect();
        Self { sliders: shape.sliders().iter().map(named).collect(), presets }
    }

    /// The live sliders, with a scene's nodes for joints.
    #[doc(hidden)]
    pub fn live_on(&self, scene: &Scene) -> Vec<Slider> {
        let on_scene = |NamedSlider { slider, bones, .. }: &NamedSlider| {
            let mut slider = slider.clone();
            slider.joints.extend(bones.iter().filter_map(|(name, control)| Some((scene.node_named(name)?, *control))));
            slider
        };
        self.sliders.iter().filter(|slider| slider.is_live).map(on_scene).collect()
    }

    /// The presets, with the values of the live sliders alone.
    #[doc(hidden)]
    pub fn live_presets(&self) -> impl Iterator<Item = Preset> {
        self.presets.iter().map(|(name, values)| {
            let mut preset = Preset::default();
            preset.name.clone_from(name);
            let live = values.iter().zip(&self.sliders).filter(|(_, slider)| slider.is_live);
            preset.values = live.map(|(value, _)| *value).collect();
            preset
        })
    }

    /// Bakes the sliders that are not live into the meshes, the skeleton and the clips.
    ///
    /// The morph targets of live ones stay, at their sliders' weights, and their bones are left for the game to move.
    pub fn bake(&self, scene: &mut Scene) {
        morphs::apply(scene, &self.sliders);
        self.bake_bones(scene, false);
    }

    /// Bakes what live sliders do to bones too, for formats such as glTF that cannot hold them.
    #[doc(hidden)]
    pub fn bake_live_bones(&self, scene: &mut Scene) {
        self.bake_bones(scene, true);
    }

    fn bake_bones(&self, scene: &mut Scene, live: bool) {
        let mut controls = vec![Control::NONE; scene.nodes.len()];
        for NamedSlider { slider, bones, .. } in self.sliders.iter().filter(|slider| slider.is_live == live) {
            for (node, control) in bones.iter().filter_map(|(name, control)| Some((scene.node_named(name)?, control))) {
                controls[node].add(control, slider.value);
            }
        }
        if controls.iter().any(|control| *control != Control::NONE) {
            bones::bake(scene, &controls);
        }
    }

    /// The live sliders as a `.shape` file for the character's rig; `None` if there are none.
    #[doc(hidden)]
    pub fn pack(&self, rig: &Rig) -> Result<Option<Vec<u8>>> {
        let on_rig = |NamedSlider { slider, bones, .. }: &NamedSlider| {
            let mut slider = slider.clone();
            for (name, control) in bones {
                let joint = rig.joint_named(name).ok_or_else(|| {
                    Error::new(
                        "unknown-bone",
                        format!("the live slider `{}` moves `{name}`, which is not in the rig", slider.name),
                    )
                    .about(&slider.name)
                    .help("bake the slider, or use a bone of the body")
                })?;
                slider.joints.push((joint, *control));
            }
            Ok(slider)
        };
        let sliders = self.sliders.iter().filter(|slider| slider.is_live).map(on_rig).collect::<Result<Vec<_>>>()?;
        if sliders.is_empty() {
            return Ok(None);
        }
        let bytes = Shape::new(sliders, self.live_presets().collect(), rig).and_then(|shape| shape.to_bytes(rig));
        bytes.map(Some).map_err(|cause| Error::new("invalid-slider", cause.to_string()).help("correct the slider"))
    }
}
