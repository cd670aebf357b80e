//! Motion warping, on random paths and at random frame rates.

use proptest::prelude::*;
use sinew_formats::glam::DVec3;
use sinew_formats::pair::{Placement, RootPath, Warp, WarpParts};
use support::interactions::{assert_at, at};
use support::seeded;

fn placements(reach: f64) -> impl Strategy<Value = Placement> {
    ([-reach..reach, -reach..reach, -reach..reach], -3.1..3.1)
        .prop_map(|(position, yaw)| Placement { position: position.into(), yaw })
}

/// A wandering walk of 2 s with pauses in it, or one that stands still throughout.
fn paths() -> impl Strategy<Value = RootPath> {
    let step = prop_oneof![1 => Just((0.0, 0.0)), 3 => (0.0..0.1, -0.2..0.2)];
    proptest::collection::vec(step, 0..60).prop_map(|steps| {
        let keys = steps.into_iter().scan(at(0.3, -0.2, 20.0), |root, (length, yaw)| {
            *root = *root * Placement { position: DVec3::new(0.0, 0.1 * yaw, length), yaw };
            Some(*root)
        });
        RootPath::new(2.0, [at(0.3, -0.2, 20.0)].into_iter().chain(keys).collect()).unwrap()
    })
}

/// Where the root is at a time with no warp, if it starts at `start`.
fn unwarped(path: &RootPath, start: Placement, seconds: f64) -> Placement {
    start * path.root_to_clip(0.0).inverse() * path.root_to_clip(seconds)
}

/// The time and the root after each frame, up to the path's end. Frames take from half to one and a half of their time.
fn play(
    path: &RootPath,
    warp: &Warp,
    start: Placement,
    rate: f64,
    target: impl Fn(f64) -> Placement,
) -> Vec<(f64, Placement)> {
    let mut frames = vec![(0.0, start)];
    while let Some(&(from, root)) = frames.last().filter(|(time, _)| *time < path.duration()) {
        let to = path.duration().min(from + (1.0 + 0.5 * (frames.len() as f64).sin()) / rate);
        frames.push((to, warp.advance(path, root, from, to, target(to))));
    }
    frames
}

/// Where the root was as the window ended, from where it is as the clip does.
fn arrival(path: &RootPath, warp: &Warp, frames: &[(f64, Placement)]) -> Placement {
    frames[frames.len() - 1].1 * path.root_to_clip(2.0).inverse() * path.root_to_clip(warp.window().end)
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_root_arrives_at_any_frame_rate(
        path in paths(), (from, to) in (0.0..0.9, 1.0..2.0), start in placements(5000.0), offset in placements(3.0),
        rate in prop_oneof![0.3..10.0, 10.0..500.0],
    ) {
        let (warp, target) = (Warp::new(&path, from..to, WarpParts::default()).unwrap(), start * offset);
        assert_at(arrival(&path, &warp, &play(&path, &warp, start, rate, |_| target)), target);
    }

    #[test]
    fn a_root_arrives_at_a_target_that_moves(
        path in paths(), (from, to) in (0.0..0.9, 1.0..2.0), first in placements(3.0), speed in placements(1.0),
        rate in 1.0..240.0,
    ) {
        let warp = Warp::new(&path, from..to, WarpParts::default()).unwrap();
        let target = |time: f64| Placement { position: first.position + speed.position * time.min(to), yaw: first.yaw + speed.yaw * time.min(to) };
        assert_at(arrival(&path, &warp, &play(&path, &warp, Placement::IDENTITY, rate, target)), target(to));
    }

    #[test]
    fn a_root_that_would_arrive_anyway_is_unchanged(
        path in paths(), (from, to) in (0.0..0.9, 1.0..2.0), start in placements(100.0), rate in 1.0..240.0,
    ) {
        let warp = Warp::new(&path, from..to, WarpParts::default()).unwrap();
        for (time, root) in play(&path, &warp, start, rate, |_| unwarped(&path, start, to)) {
            assert_at(root, unwarped(&path, start, time));
        }
    }

    #[test]
    fn nothing_changes_before_the_window_and_nothing_jumps_at_its_ends(
        path in paths(), (from, to) in (0.1..0.9, 1.0..1.9), target in placements(3.0),
    ) {
        let warp = Warp::new(&path, from..to, WarpParts::default()).unwrap();
        let root = |time: f64| warp.advance(&path, Placement::IDENTITY, 0.0, time, target);
        assert_at(root(from), unwarped(&path, Placement::IDENTITY, from));
        for end in [from, to] {
            assert_at(root(end - 1e-9), root(end + 1e-9));
        }
    }

    #[test]
    fn the_way_hardly_depends_on_the_frame_rate(path in paths(), target in placements(2.0), rate in 5.0..120.0) {
        let warp = Warp::new(&path, 0.2..1.8, WarpParts::default()).unwrap();
        for (time, root) in play(&path, &warp, Placement::IDENTITY, rate, |_| target) {
            let in_one_step = warp.advance(&path, Placement::IDENTITY, 0.0, time, target);
            prop_assert!(root.position.distance(in_one_step.position) < 0.02 && root.turn_to(in_one_step).abs() < 1e-6);
        }
    }
}

/// Stands for a second, then walks a metre in another.
fn late_walk() -> RootPath {
    RootPath::new(2.0, vec![at(0.0, 0.0, 0.0), at(0.0, 0.0, 0.0), at(0.0, 1.0, 0.0)]).unwrap()
}

#[test]
fn a_character_is_corrected_as_it_walks_and_not_as_it_stands() {
    let (path, start) = (late_walk(), Placement::IDENTITY);
    let warp = Warp::new(&path, 0.0..2.0, WarpParts::default()).unwrap();
    assert_at(warp.advance(&path, start, 0.0, 1.0, at(1.0, 2.0, 40.0)), start);
    assert_at(warp.advance(&path, start, 0.0, 1.5, at(1.0, 2.0, 0.0)), at(0.5, 1.0, 0.0));
}

#[test]
fn parts_that_are_switched_off_keep_the_clips_motion() {
    let (path, target) = (late_walk(), Placement { position: DVec3::new(1.0, 0.5, 2.0), yaw: 1.0 });
    let end = |switch: fn(&mut WarpParts)| {
        let mut parts = WarpParts::default();
        switch(&mut parts);
        Warp::new(&path, 0.0..2.0, parts).unwrap().advance(&path, Placement::IDENTITY, 0.0, 2.0, target)
    };
    assert_at(end(|parts| parts.facing = false), Placement { yaw: 0.0, ..target });
    assert_at(end(|parts| parts.height = false), Placement { position: target.position.with_y(0.0), ..target });
    // Rotating evenly by a radian over a metre is an arc of a circle with a radius of a metre.
    let arc = end(|parts| parts.ground = false).position;
    assert!(arc.distance(DVec3::new(1.0 - 1f64.cos(), 0.5, 1f64.sin())) < 1e-3, "{arc}");
}

#[test]
fn a_window_must_lie_in_its_path() {
    for window in [1.0..1.0, -0.1..1.0, 1.0..2.1, f64::NAN..1.0] {
        assert!(Warp::new(&late_walk(), window, WarpParts::default()).is_err());
    }
}
