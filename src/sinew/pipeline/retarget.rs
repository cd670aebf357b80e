//! From scenes of clips and a character to finished clips for that character.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use sinew_anim::motion::{self, BoneMode, MotionOptions, Travel};
use sinew_anim::retarget::{self, RetargetOptions, RetargetReport};
use sinew_core::diagnostic::{Result, Warned, listed, printable};
use sinew_core::model::{Clip, Scene};
use sinew_core::parallel::Parallel;
use sinew_rig::matching::BoneMap;

/// What became of the clips of one source.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct MotionReport {
    /// The matched bones and each clip's quality. `None` with translation modes, and for clips that keep their rig.
    #[serde(flatten)]
    pub retargeted: Option<RetargetReport>,
    /// Each shared bone's translation mode, if those were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub translation_modes: Vec<BoneMode>,
    /// The ground that each clip covers, unless its root motion was kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub travel: Vec<Travel>,
}

impl MotionReport {
    /// Whether every clip keeps the limits on its quality.
    pub fn passed(&self) -> bool {
        self.retargeted.iter().all(RetargetReport::passed)
    }
}

impl fmt::Display for MotionReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.retargeted.iter().try_for_each(|report| report.fmt(out))?;
        let mut bones_by_mode = BTreeMap::<_, Vec<_>>::new();
        self.translation_modes.iter().for_each(|bone| bones_by_mode.entry(bone.mode).or_default().push(&bone.bone));
        for (mode, bones) in bones_by_mode {
            writeln!(out, "{mode}: {}", printable(&listed(bones)))?;
        }
        self.travel.iter().try_for_each(|travel| writeln!(out, "{travel}"))
    }
}

/// A scene whose clips are wanted, and what to do to them.
pub(crate) struct ClipSource<'a> {
    pub(crate) scene: &'a Scene,
    /// The one that `retarget` names, with its rest clip set aside.
    pub(crate) map: Option<&'a BoneMap>,
    pub(crate) retarget: &'a RetargetOptions,
    pub(crate) motion: &'a MotionOptions,
}

/// The clips of one source, finished.
pub(crate) struct Animated {
    pub(crate) clips: Vec<Clip>,
    pub(crate) report: MotionReport,
}

/// Makes every source's clips for one target, in parallel, and returns them in the sources' order.
///
/// Give it all of a target's sources in one call. Each is retargeted onto the target as it came, so that none
/// affects another. Only then does the target gain a root bone, if some source extracts root motion and there is
/// none, and the virtual bones of all the sources. That renumbers its nodes: its own clips, which it keeps, and
/// the returned ones have the new numbers and every virtual bone. After an error the target is of no use.
pub(crate) fn retarget_onto(target: &mut Scene, sources: &[ClipSource]) -> Result<Warned<Vec<Animated>>> {
    let transferred = sources.iter().par_map(|source| transfer(source, target));
    let Warned { value: mut results, mut warnings } = Warned::gather(transferred)?;

    let mut groups = Vec::new();
    for (result, source) in results.iter_mut().zip(sources) {
        let first = target.clips.len();
        target.clips.append(&mut result.clips);
        groups.push((first..target.clips.len(), source.motion));
    }
    let travels = motion::apply_to_groups(target, &groups).map_err(|error| error.in_source_of(target))?;
    let travels = travels.in_source_of(target).drain_into(&mut warnings);
    for ((result, (clips, _)), travel) in results.iter_mut().zip(groups).zip(travels).rev() {
        (result.clips, result.report.travel) = (target.clips.split_off(clips.start), travel);
    }
    Ok(Warned { value: results, warnings })
}

/// One source's clips on the target as it is. Of the `motion` options, only the translation modes are applied.
pub(super) fn transfer(source: &ClipSource, target: &Scene) -> Result<Warned<Animated>> {
    match moved(source, target) {
        Ok(animated) => Ok(animated.in_source_of(source.scene)),
        Err(error) => {
            let onto =
                target.sources.iter().take(1).fold(error, |error, it| error.at(format!("onto {}", it.display())));
            Err(onto.in_source_of(source.scene))
        }
    }
}

fn moved(source: &ClipSource, target: &Scene) -> Result<Warned<Animated>> {
    let (rules, none) = (&source.motion.translation_modes, MotionReport::default());
    Ok(if rules.is_empty() {
        retarget::retarget_with_map(source.scene, target, source.map, source.retarget)?
            .map(|it| Animated { clips: it.clips, report: MotionReport { retargeted: Some(it.report), ..none } })
    } else {
        motion::share_clips(source.scene, target, rules)?
            .map(|it| Animated { clips: it.clips, report: MotionReport { translation_modes: it.modes, ..none } })
    })
}
