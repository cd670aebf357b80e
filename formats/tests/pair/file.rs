//! The `.pair` format.

use proptest::prelude::*;
use sinew_formats::pair::{Interaction, Movement, Placement};
use sinew_formats::rig::Joint;
use sinew_formats::{Error, Rig};
use support::interactions::{assert_at, at, every_criterion, point, roles, set, warping};
use support::playback::{forge, play};
use support::seeded;

/// Written by the first release from [`whole`], and never again.
const VERSION_1: &[u8] = include_bytes!("../../../tests/frozen/version-1/interaction.pair");

/// With something in every field.
fn whole() -> Interaction {
    let (mut roles, mut between) = (roles(), point(0, Some((1, 0.25))));
    (roles[1].rig, roles[1].root_to_actor, between.name) =
        ("guest/guest.rig".into(), at(0.0, 0.5, 0.0), "between".into());
    let mut first = warping(roles.clone(), between.clone(), at(0.0, 0.0, 10.0), &[0, 1]).sets()[0].clone();
    let mut second = set(0.5, every_criterion());
    (first.name, second.name, second.point_to_root) = ("first".into(), "second".into(), vec![Placement::IDENTITY]);
    let guest = &mut first.tracks[1];
    (guest.clip, guest.ignores_collisions, guest.movement) = ("guest/first.clip".into(), true, Movement::Flying);
    Interaction::new(roles, 0, vec![between], vec![first, second]).unwrap()
}

#[test]
fn version_1_is_still_read_and_written() {
    assert_eq!(whole().to_bytes().unwrap(), VERSION_1);
    let read = Interaction::parse(VERSION_1).unwrap();
    assert_eq!(read.to_bytes().unwrap(), VERSION_1);
    assert_eq!((read.roles(), read.warp_points()), (whole().roles(), whole().warp_points()));
    let guest = &read.sets()[0].tracks[1];
    assert_eq!((&*guest.clip, guest.ignores_collisions, guest.movement), ("guest/first.clip", true, Movement::Flying));
    assert_at(read.align(1, 1, Placement::IDENTITY), at(0.0, 2.5, 180.0));
    // Seeds must go on choosing what they did, for replays and for peers on a network.
    let actors = [Placement::IDENTITY, at(0.0, 2.5, 180.0)];
    let chosen: Vec<_> = (0..12).map(|seed| read.select(&actors, seed, |_, _| true, |_| ()).unwrap()).collect();
    assert_eq!(chosen, [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1]);
}

#[test]
fn every_truncation_and_changed_byte_is_refused() {
    for at in 0..VERSION_1.len() {
        assert!(matches!(Interaction::parse(&VERSION_1[..at]), Err(Error::WrongLength { .. })));
        let mut changed = VERSION_1.to_vec();
        changed[at] ^= 0x04;
        assert!(Interaction::parse(&changed).is_err(), "byte {at}");
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_forged_checksum_lets_nothing_panic(changes in proptest::collection::vec((16..VERSION_1.len(), any::<u8>()), 1..3)) {
        let mut bytes = VERSION_1.to_vec();
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        let any_rig = Rig::new(vec![Joint::default()], Vec::new(), String::new()).unwrap();
        let _ = play("forged.pair", &forge(bytes), &any_rig);
    }
}
