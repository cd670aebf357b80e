use std::ffi::{c_char, c_void};
use std::io::Write;
use std::sync::Arc;

use sinew_formats::pair::{Interaction, Movement, Placement, Refusal, Track};

use crate::boundary::{self, Result, fills, item, makes, non_null, succeeds};
use crate::values::{SinewText, index_or_none};
use crate::warp::{SinewPlacement, placement, placements};

/// Roles, and the sets of clips that they can play together.
pub struct SinewInteraction(pub(crate) Arc<Interaction>);

/// How much an interaction has, and which role the others line up with.
#[repr(C)]
pub struct SinewInteractionInfo {
    role_count: usize,
    set_count: usize,
    warp_point_count: usize,
    primary: usize,
}

/// One part in an interaction. `rig` is a path from the folder of the .pair file.
#[repr(C)]
pub struct SinewRole {
    name: SinewText,
    rig: SinewText,
    root_to_actor: SinewPlacement,
}

/// One way of playing an interaction.
#[repr(C)]
pub struct SinewSet {
    name: SinewText,
    weight: f64,
    duration: f64,
}

/// How the game should move an actor while it plays.
#[repr(C)]
pub enum SinewMovement {
    Unchanged,
    Walking,
    Flying,
}

/// What one role does in one set. `clip` is a path as a role's `rig` is, and is empty for a prop that does not move.
/// `movement` is a SinewMovement.
#[repr(C)]
pub struct SinewTrack {
    clip: SinewText,
    duration: f64,
    movement: u32,
    ignores_collisions: bool,
}

/// A target that windows warp to.
#[repr(C)]
pub struct SinewWarpPoint {
    name: SinewText,
    point_to_world: SinewPlacement,
}

/// What became of a set in a selection.
#[repr(C)]
pub enum SinewOutcome {
    Chosen,
    /// Its criteria pass, but the draw went to another.
    Outdrawn,
    Refused,
}

/// `outcome` is a SinewOutcome. For a refusal, the rest says which criterion of which role failed first, with the
/// metres or radians that were measured and the bound that they break.
#[repr(C)]
pub struct SinewVerdict {
    outcome: u32,
    role: usize,
    criterion: usize,
    measured: f64,
    limit: f64,
}

/// Says whether a role passes the custom criterion of a name.
pub type SinewPredicate = Option<unsafe extern "C" fn(user: *mut c_void, name: SinewText, role: usize) -> bool>;

pub(crate) fn track_of(interaction: &Interaction, set: usize, role: usize) -> Result<&Track> {
    item(&item(interaction.sets(), set, "set")?.tracks, role, "role")
}

/// # Safety
/// As for [`boundary::slice`].
pub(crate) unsafe fn actors_of<'a>(
    interaction: &Interaction,
    first: *const SinewPlacement,
    count: usize,
) -> Result<&'a [Placement]> {
    match interaction.roles().len() {
        // SAFETY: the caller vouches for it.
        roles if roles == count => unsafe { placements(first, count) },
        roles => Err(format!("there are {count} actors for {roles} roles").into()),
    }
}

/// Loads a .pair file. The bytes are not needed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_interaction_load(bytes: *const c_void, length: usize) -> Option<Box<SinewInteraction>> {
    // SAFETY: the caller passes that many bytes.
    makes(|| Ok(SinewInteraction(Interaction::parse(unsafe { boundary::slice(bytes.cast(), length) }?)?.into())))
}

/// What was made from it stays usable.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_interaction_free(interaction: Option<Box<SinewInteraction>>) {
    drop(interaction);
}

/// Describes it.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_interaction_info(
    interaction: Option<&SinewInteraction>,
    out: Option<&mut SinewInteractionInfo>,
) -> bool {
    fills(out, || {
        let it = &non_null(interaction)?.0;
        let (role_count, set_count, warp_point_count) = (it.roles().len(), it.sets().len(), it.warp_points().len());
        Ok(SinewInteractionInfo { role_count, set_count, warp_point_count, primary: it.primary() })
    })
}

/// Describes one role.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_interaction_role(
    interaction: Option<&SinewInteraction>,
    role: usize,
    out: Option<&mut SinewRole>,
) -> bool {
    fills(out, || {
        let role = item(non_null(interaction)?.0.roles(), role, "role")?;
        Ok(SinewRole {
            name: role.name.as_str().into(),
            rig: role.rig.as_str().into(),
            root_to_actor: role.root_to_actor.into(),
        })
    })
}

/// Describes one set.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_interaction_set(
    interaction: Option<&SinewInteraction>,
    set: usize,
    out: Option<&mut SinewSet>,
) -> bool {
    fills(out, || {
        let set = item(non_null(interaction)?.0.sets(), set, "set")?;
        Ok(SinewSet { name: set.name.as_str().into(), weight: set.weight, duration: set.duration() })
    })
}

/// Describes what a role does in a set.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_interaction_track(
    interaction: Option<&SinewInteraction>,
    set: usize,
    role: usize,
    out: Option<&mut SinewTrack>,
) -> bool {
    fills(out, || {
        let Track { clip, path, movement, ignores_collisions, .. } = track_of(&non_null(interaction)?.0, set, role)?;
        let movement = match movement {
            Movement::Walking => SinewMovement::Walking,
            Movement::Flying => SinewMovement::Flying,
            _ => SinewMovement::Unchanged,
        };
        let (clip, duration) = (clip.as_str().into(), path.duration());
        Ok(SinewTrack { clip, duration, movement: movement as u32, ignores_collisions: *ignores_collisions })
    })
}

/// Where the actor of a role must start a set, given where the primary's is.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_interaction_align(
    interaction: Option<&SinewInteraction>,
    set: usize,
    role: usize,
    primary_to_world: Option<&SinewPlacement>,
    actor_to_world: Option<&mut SinewPlacement>,
) -> bool {
    fills(actor_to_world, || {
        let interaction = &non_null(interaction)?.0;
        track_of(interaction, set, role)?;
        Ok(interaction.align(set, role, placement(primary_to_world)?).into())
    })
}

/// A warp point, if the actors start a set from these placements. There is one actor for each role.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_interaction_warp_point(
    interaction: Option<&SinewInteraction>,
    set: usize,
    point: usize,
    actors: *const SinewPlacement,
    actor_count: usize,
    out: Option<&mut SinewWarpPoint>,
) -> bool {
    fills(out, || {
        let interaction = &non_null(interaction)?.0;
        let name = item(interaction.warp_points(), point, "warp point")?.name.as_str().into();
        item(interaction.sets(), set, "set")?;
        // SAFETY: the caller passes that many actors.
        let actors = unsafe { actors_of(interaction, actors, actor_count) }?;
        Ok(SinewWarpPoint { name, point_to_world: interaction.warp_point(set, point, actors).into() })
    })
}

/// Chooses by weight among the sets whose criteria pass. `chosen` becomes SINEW_NONE if none does.
/// With no predicate, custom criteria pass. The first `capacity` sets get a verdict each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_interaction_select(
    interaction: Option<&SinewInteraction>,
    actors: *const SinewPlacement,
    actor_count: usize,
    seed: u64,
    predicate: SinewPredicate,
    user: *mut c_void,
    verdicts: *mut SinewVerdict,
    capacity: usize,
    chosen: Option<&mut u32>,
) -> bool {
    fills(chosen, || {
        let interaction = &non_null(interaction)?.0;
        // SAFETY: the caller passes that many actors.
        let actors = unsafe { actors_of(interaction, actors, actor_count) }?;
        non_null((capacity == 0 || !verdicts.is_null()).then_some(()))?;
        let judge = |set: usize, outcome: SinewOutcome, Refusal { role, criterion, measured, limit, .. }| {
            if set < capacity {
                // SAFETY: the caller has room for `capacity` verdicts.
                unsafe {
                    verdicts.add(set).write(SinewVerdict { outcome: outcome as u32, role, criterion, measured, limit })
                };
            }
        };
        (0..interaction.sets().len()).for_each(|set| judge(set, SinewOutcome::Outdrawn, Refusal::default()));
        // SAFETY: the caller's predicate takes the caller's pointer.
        let custom = |name: &str, role| predicate.is_none_or(|passes| unsafe { passes(user, name.into(), role) });
        let set =
            interaction.select(actors, seed, custom, |refusal| judge(refusal.set, SinewOutcome::Refused, refusal));
        set.into_iter().for_each(|set| judge(set, SinewOutcome::Chosen, Refusal::default()));
        Ok(index_or_none(set))
    })
}

/// Puts a set's verdict into words that end with a zero, cut short if there is no room for them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_interaction_explain(
    interaction: Option<&SinewInteraction>,
    set: usize,
    verdict: Option<&SinewVerdict>,
    text: *mut c_char,
    capacity: usize,
) -> bool {
    succeeds(|| {
        let (interaction, verdict) = (&non_null(interaction)?.0, non_null(verdict)?);
        non_null((capacity > 0 && !text.is_null()).then_some(()))?;
        // SAFETY: the caller has room for `capacity` bytes, which are given values before a slice is made of them.
        let text = unsafe {
            text.write_bytes(0, capacity);
            std::slice::from_raw_parts_mut(text.cast::<u8>(), capacity - 1)
        };
        // A write fails only for lack of room.
        let _ = if verdict.outcome == SinewOutcome::Refused as u32 {
            item(&track_of(interaction, set, verdict.role)?.criteria, verdict.criterion, "criterion")?;
            let mut refusal = Refusal::default();
            (refusal.set, refusal.role, refusal.criterion) = (set, verdict.role, verdict.criterion);
            (refusal.measured, refusal.limit) = (verdict.measured, verdict.limit);
            write!(&mut *text, "{}", interaction.explain(refusal))
        } else {
            write!(
                &mut *text,
                "{}",
                item(&["it was chosen", "the draw went to another"], verdict.outcome as usize, "outcome")?
            )
        };
        let whole = str::from_utf8(text).map_or_else(|cut| cut.valid_up_to(), str::len);
        text[whole..].fill(0);
        Ok(())
    })
}
