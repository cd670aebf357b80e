//! Puts clips onto a target, for both `retarget` and `build`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sinew_anim::motion::{self, BoneMode, MotionOptions, Travel};
use sinew_anim::retarget::{self, RetargetOptions, RetargetReport};
use sinew_core::diagnostic::{Diagnostic, Result, Warned, listed, printable};
use sinew_core::model::{Clip, Scene};
use sinew_rig::matching::BoneMap;

/// Frames per second of a clip with no keys, where any positive rate will do.
pub(super) const STILL_FRAME_RATE: f64 = 30.0;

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
pub(super) struct ClipSource<'a> {
    pub(super) scene: &'a Scene,
    /// The one that `retarget` names, with its rest clip set aside.
    pub(super) map: Option<&'a BoneMap>,
    pub(super) retarget: &'a RetargetOptions,
    pub(super) motion: &'a MotionOptions,
}

/// The clips of one file, on a target's skeleton. [`add_to_target`] applies the rest of their `motion` options.
#[derive(Clone)]
pub(super) struct RetargetedClips {
    pub(super) file: PathBuf,
    pub(super) clips: Vec<Clip>,
    pub(super) motion: MotionOptions,
    pub(super) report: MotionReport,
}

/// The clips of one file, once they are in the target.
pub(super) struct AddedClips {
    pub(super) file: PathBuf,
    /// Indices into the target's clips.
    pub(super) clips: Range<usize>,
    pub(super) report: MotionReport,
}

/// What becomes of a clip whose name the target has already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RepeatedName {
    Kept,
    /// Whatever its case, since the names become files.
    Numbered,
}

impl ClipSource<'_> {
    /// Leaves the target as it is, so that no source affects another. Of the `motion` options, it applies only the
    /// translation modes.
    pub(super) fn retarget_onto(&self, target: &Scene) -> Result<Warned<RetargetedClips>> {
        let transferred = self.transfer(target).map_err(|error| match target.sources.first() {
            Some(file) => error.at(format!("onto {}", file.display())).in_source_of(self.scene),
            None => error.in_source_of(self.scene),
        })?;
        let (file, motion) = (file_of(self.scene).to_owned(), self.motion.clone());
        Ok(transferred.in_source_of(self.scene).map(|(clips, report)| RetargetedClips { file, clips, motion, report }))
    }

    fn transfer(&self, target: &Scene) -> Result<Warned<(Vec<Clip>, MotionReport)>> {
        let (rules, empty) = (&self.motion.translation_modes, MotionReport::default());
        Ok(if rules.is_empty() {
            retarget::retarget_with_map(self.scene, target, self.map, self.retarget)?
                .map(|it| (it.clips, MotionReport { retargeted: Some(it.report), ..empty }))
        } else {
            motion::share_clips(self.scene, target, rules)?
                .map(|it| (it.clips, MotionReport { translation_modes: it.modes, ..empty }))
        })
    }
}

/// Appends the clips of all a target's sources to its own, and applies each source's `motion` options.
///
/// The target gains a root bone, if root motion is extracted and it has none, and the virtual bones of `added_bones`
/// and of every source. That renumbers its nodes, so give all the sources in one call. After an error the target is of
/// no use.
pub(super) fn add_to_target(
    target: &mut Scene,
    mut sources: Vec<RetargetedClips>,
    added_bones: &MotionOptions,
    repeated: RepeatedName,
) -> Result<Warned<Vec<AddedClips>>> {
    let (mut groups, mut warnings) = (vec![(0..0, added_bones)], Vec::new());
    for RetargetedClips { file, clips, motion, .. } in &mut sources {
        let first = target.clips.len();
        if repeated == RepeatedName::Numbered {
            let renamed = target.add_clips(std::mem::take(clips), str::to_lowercase);
            warnings.extend(renamed.into_iter().map(|warning| warning.in_file(file)));
        } else {
            target.clips.append(clips);
        }
        groups.push((first..target.clips.len(), &*motion));
    }
    let travels = motion::apply_to_groups(target, &groups).map_err(|error| error.in_source_of(target))?;
    let travels = travels.in_source_of(target).drain_into(&mut warnings);
    let ranges: Vec<_> = groups.into_iter().map(|(clips, _)| clips).collect();
    let added = sources.into_iter().zip(ranges.into_iter().zip(travels).skip(1)).map(|(source, (clips, travel))| {
        AddedClips { file: source.file, clips, report: MotionReport { travel, ..source.report } }
    });
    Ok(Warned { value: added.collect(), warnings })
}

/// Viewers play the first clip, so the new ones go before the scene's own.
pub(super) fn put_first(scene: &mut Scene, clips: Vec<Clip>) -> Option<Diagnostic> {
    let own = std::mem::replace(&mut scene.clips, clips);
    let new_names: BTreeSet<_> = scene.clips.iter().map(|clip| &clip.name).collect();
    let (replaced, kept): (Vec<_>, _) = own.into_iter().partition(|old| new_names.contains(&old.name));
    scene.clips.extend(kept);
    let message = format!("new clips replace the target's own {}", listed(replaced.iter().map(|clip| &clip.name)));
    let warning = (!replaced.is_empty()).then(|| Diagnostic::new("clip-replaced", message))?;
    Some(scene.sources.iter().take(1).fold(warning, |warning, file| warning.in_file(file)))
}

/// The model that a scene was read from.
pub(super) fn file_of(scene: &Scene) -> &Path {
    scene.sources.first().map_or(Path::new(""), PathBuf::as_path)
}
