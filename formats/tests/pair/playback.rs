//! Alignment, warp points and playback.

use sinew_formats::glam::DVec3;
use sinew_formats::pair::Signal::{Interrupted, Joined, Left};
use sinew_formats::pair::{Interaction, Placement, Playback};
use support::allocations::ALLOCATIONS;
use support::interactions::{assert_at, at, every_criterion, point, roles, set, warping};

fn to_host() -> Interaction {
    warping(roles(), point(0, None), Placement::IDENTITY, &[1])
}

/// Both actors at the end of the set.
fn ends(interaction: Interaction, actors: [Placement; 2], mut each_frame: impl FnMut(&mut Playback)) -> [Placement; 2] {
    let mut playback = Playback::new(interaction);
    playback.start(0, &actors);
    while playback.role(0).is_playing {
        each_frame(&mut playback);
        playback.advance(0.037);
    }
    [0, 1].map(|role| playback.role(role).actor_to_world)
}

#[test]
fn a_role_lines_up_with_the_primary_and_then_needs_no_warp() {
    let host = at(10.0, 5.0, 90.0);
    let guest = to_host().align(0, 1, host);
    assert_at(guest, at(12.0, 5.0, -90.0));
    ends(to_host(), [host, guest], |playback| {
        let state = playback.role(1);
        assert_at(state.actor_to_world, at(12.0 - state.seconds / 2.0, 5.0, -90.0));
        assert_at(state.clip_to_world, guest);
    });
}

#[test]
fn an_actor_may_be_offset_from_its_root() {
    // A capsule whose centre is 90 cm up, and whose forward is +X.
    let capsule = Placement { position: DVec3::new(0.0, -0.9, 0.0), yaw: 90f64.to_radians() };
    let mut roles = roles();
    roles[1].root_to_actor = capsule;
    let interaction = warping(roles, point(0, None), Placement::IDENTITY, &[1]);
    let raised = |z: f64| Placement { position: DVec3::new(0.0, 0.9, z), yaw: 90f64.to_radians() };
    assert_at(interaction.align(0, 1, Placement::IDENTITY), raised(2.0));
    assert_at(ends(interaction, [Placement::IDENTITY, at(1.0, 3.0, 0.0)], |_| ())[1], raised(1.0));
}

#[test]
fn a_point_between_two_roles_shares_the_move_and_makes_them_face_each_other() {
    // They are a metre further apart than the scene has them, along +X, and both face elsewhere.
    let actors = [at(0.0, 0.0, 10.0), at(3.0, 0.0, -30.0)];
    for (ratio, host) in [(0.0, 0.0), (0.25, 0.25), (0.5, 0.5)] {
        let interaction = warping(roles(), point(0, Some((1, ratio))), Placement::IDENTITY, &[0, 1]);
        assert_at(interaction.warp_point(0, 0, &actors), at(3.0 * ratio, 0.0, 90.0));
        let [first, second] = ends(interaction, actors, |_| ());
        assert_at(first, at(host, 0.0, 90.0));
        assert_at(second, at(host + 1.0, 0.0, -90.0));
    }
}

#[test]
fn a_point_at_a_socket_follows_where_the_game_says_that_is() {
    let interaction = warping(roles(), point(0, None), at(0.4, 0.0, 0.0), &[1]);
    let actors = [Placement::IDENTITY, at(0.5, 2.5, 170.0)];
    assert_at(interaction.warp_point(0, 0, &actors), at(0.4, 0.0, 0.0));
    // A wider door has its handle 20 cm further out.
    let [_, guest] = ends(interaction, actors, |playback| playback.set_warp_point(0, at(0.6, 0.0, 0.0)));
    assert_at(guest, at(0.2, 1.0, 180.0));
}

#[test]
fn a_role_that_is_pushed_aside_still_arrives() {
    let [_, guest] = ends(to_host(), [Placement::IDENTITY, at(0.0, 2.0, 180.0)], |playback| {
        if playback.role(1).seconds < 0.5 {
            playback.set_actor(1, at(0.05, 0.0, 1.0) * playback.role(1).actor_to_world);
        }
    });
    assert_at(guest, at(0.0, 1.0, 180.0));
}

#[test]
fn roles_share_a_clock_and_signal_as_they_join_and_leave() {
    let (mut playback, actors) = (Playback::new(to_host()), [Placement::IDENTITY; 2]);
    assert_eq!(playback.advance(1.0), []);
    assert_eq!(playback.start(0, &actors), [Joined(0), Joined(1)]);
    for step in [1.5, -1.0, f64::NAN] {
        assert_eq!(playback.advance(step), []);
        assert_eq!([0, 1].map(|role| playback.role(role).seconds), [1.5; 2]);
    }
    assert_eq!(playback.advance(1.0), [Left(1)]);
    assert_eq!(
        [0, 1].map(|role| (playback.role(role).seconds, playback.role(role).is_playing)),
        [(2.5, true), (2.0, false)]
    );
    assert_eq!(playback.start(0, &actors), [Interrupted(0), Joined(0), Joined(1)]);
    assert_eq!(playback.leave(1), [Interrupted(1)]);
    assert_eq!(playback.advance(9.0), [Left(0)]);
    assert_eq!(playback.stop(), []);
}

#[test]
fn nothing_allocates_after_loading() {
    let choosy = Interaction::new(roles(), 0, Vec::new(), vec![set(1.0, every_criterion())]).unwrap();
    let (mut playback, actors) = (Playback::new(to_host()), [Placement::IDENTITY, at(0.3, 2.0, 170.0)]);
    let before = ALLOCATIONS.get();
    assert_eq!(choosy.select(&actors, 3, |_, _| true, |_| ()), Some(0));
    for _ in 0..2 {
        playback.start(0, &actors);
        playback.advance(0.4);
    }
    playback.set_warp_point(0, choosy.align(0, 1, actors[1]));
    assert_eq!(playback.advance(5.0).len(), 2);
    assert!(before > 0 && ALLOCATIONS.get() == before);
}
