//! Shaping a character while it plays: per-joint [`Controls`], and the sliders of a `.shape` file, which
//! `shape.md` specifies.

mod controls;

pub use controls::{Control, Controls};
use glam::Quat;

use crate::bytes::{Reader, Writer};
use crate::container::{FileWriter, Sections, Tag};
use crate::error::{Result, require};
use crate::{FileKind, Rig};

const HEAD: Tag = *b"HEAD";
const SLIDERS: Tag = *b"SLDR";
const PRESETS: Tag = *b"PRST";

/// One number that a player sets, and what it does.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Slider {
    /// What the manifest calls it.
    pub name: String,
    /// Its least and greatest value.
    pub range: [f32; 2],
    /// Its value until the player sets one.
    pub value: f32,
    /// Morph targets by name, on whichever skins have them, each with the sign of the values that turn it on.
    /// A sign of 0 gives the target the value as it is, negative or not.
    pub morphs: Vec<(String, i8)>,
    /// Joints, each with its change at a value of 1.
    pub joints: Vec<(usize, Control)>,
}

impl Slider {
    /// The weight that a value gives a morph target; `None` if the slider does not drive that one.
    pub fn morph_weight(&self, morph: &str, value: f32) -> Option<f32> {
        let value = value.clamp(self.range[0], self.range[1]);
        let &(_, sign) = self.morphs.iter().find(|(name, _)| name == morph)?;
        Some(if sign == 0 { value } else { (value * f32::from(sign)).max(0.0) })
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self {
            name: reader.text()?.to_owned(),
            range: reader.floats()?,
            value: reader.f32()?,
            morphs: reader.list(|reader| Ok((reader.text()?.to_owned(), reader.choice(&[-1, 0, 1])?)))?,
            joints: reader.list(|reader| {
                let (joint, offset, turn) = (reader.count()?, reader.vec3()?, Quat::from_array(reader.floats()?));
                Ok((joint, Control { offset, turn, scale: reader.vec3()?, branch_scale: reader.f32()? }))
            })?,
        })
    }

    fn write<'w>(out: &'w mut Writer, slider: &Self) -> &'w mut Writer {
        out.text(&slider.name).floats(&slider.range).floats(&[slider.value]);
        out.list(&slider.morphs, |out, (name, sign)| out.text(name).u8((sign.signum() + 1) as u8));
        out.list(&slider.joints, |out, (joint, Control { offset, turn, scale, branch_scale })| {
            out.count(*joint)
                .floats(offset.as_ref())
                .floats(turn.as_ref())
                .floats(scale.as_ref())
                .floats(&[*branch_scale])
        })
    }

    fn check(&self, rig: &Rig) -> Result<()> {
        require(self.range[0] <= self.value && self.value <= self.range[1], "a slider's value is outside its range")?;
        self.joints.iter().try_for_each(|(joint, control)| {
            require(*joint < rig.joints().len(), "a joint does not exist")?;
            require(control.turn.is_normalized(), "a rotation is not a unit quaternion")?;
            require(control.scale.min_element().min(control.branch_scale) > 0.0, "a scale is not positive")
        })
    }
}

/// A value for every slider, under a name.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Preset {
    /// What the manifest calls it.
    pub name: String,
    /// One for each of [`Shape::sliders`].
    pub values: Vec<f32>,
}

/// The sliders that were left live for one rig.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    sliders: Vec<Slider>,
    presets: Vec<Preset>,
}

impl Shape {
    /// A shape with these parts, if they obey the format.
    pub fn new(sliders: Vec<Slider>, presets: Vec<Preset>, rig: &Rig) -> Result<Self> {
        sliders.iter().try_for_each(|slider| slider.check(rig))?;
        require(
            presets.iter().all(|preset| preset.values.len() == sliders.len()),
            "a preset does not fit the sliders",
        )?;
        Ok(Self { sliders, presets })
    }

    /// Loads a `.shape` file that was packed for `rig`.
    pub fn parse(bytes: &[u8], rig: &Rig) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::Shape, &[HEAD, SLIDERS, PRESETS])?;
        rig.id().check(&mut sections.reader(HEAD)?)?;
        let preset =
            |reader: &mut Reader| Ok(Preset { name: reader.text()?.to_owned(), values: reader.list(Reader::f32)? });
        Self::new(sections.list(SLIDERS, Slider::read)?, sections.list(PRESETS, preset)?, rig)
    }

    /// The shape as a `.shape` file.
    pub fn to_bytes(&self, rig: &Rig) -> Result<Vec<u8>> {
        let mut file = FileWriter::new(FileKind::Shape);
        file.section(HEAD, |out| rig.id().write(out));
        file.list(SLIDERS, &self.sliders, Slider::write);
        file.list(PRESETS, &self.presets, |out, preset| {
            out.text(&preset.name).list(&preset.values, |out, &v| out.floats(&[v]))
        });
        file.finish()
    }

    /// In the order that values are given in.
    pub fn sliders(&self) -> &[Slider] {
        &self.sliders
    }

    /// Sets of values for the sliders.
    pub fn presets(&self) -> &[Preset] {
        &self.presets
    }

    /// Sets `controls` to what the sliders do at these values. Add controls of your own afterwards.
    ///
    /// # Panics
    /// If the controls are for a rig with fewer joints.
    pub fn set_controls(&self, values: &[f32], controls: &mut Controls) {
        let controls = controls.joints_mut();
        controls.fill(Control::NONE);
        for (slider, value) in self.sliders.iter().zip(values) {
            let amount = value.clamp(slider.range[0], slider.range[1]);
            slider.joints.iter().for_each(|(joint, control)| controls[*joint].add(control, amount));
        }
    }

    /// The weight of one of a skin's morph targets at these values; `None` if no slider drives it.
    pub fn morph_weight(&self, morph: &str, values: &[f32]) -> Option<f32> {
        let weights = self.sliders.iter().zip(values).filter_map(|(slider, &value)| slider.morph_weight(morph, value));
        weights.reduce(|sum, weight| sum + weight)
    }
}
