//! Files that are damaged, forged, too new or for another rig.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sinew_formats::{Error, FileKind, Rig};

use crate::playback::{forge, play};
use crate::scenes::*;
use crate::support::Scratch;

const ENDINGS: [&str; 3] = [".rig", "Body.skin", ".clip"];

#[test]
fn every_truncation_and_changed_byte_is_refused() {
    let packed = pack(&character());
    let rig = Rig::parse(file(&packed, ".rig")).unwrap();
    for ending in ENDINGS {
        let whole = file(&packed, ending);
        assert_eq!(play(ending, whole, &rig), Ok(()));
        for at in 0..whole.len() {
            assert!(matches!(play(ending, &whole[..at], &rig), Err(Error::WrongLength { .. })));
            let mut changed = whole.to_vec();
            changed[at] ^= 0x10;
            assert!(play(ending, &changed, &rig).is_err(), "{ending} at {at}");
        }
    }
    assert_eq!(Rig::parse(file(&packed, ".clip")).err(), Some(Error::NotA(FileKind::Rig)));
}

#[test]
fn a_forged_checksum_lets_nothing_index_out_of_range() {
    let mut off_grid = character();
    off_grid.clips[0].tracks[0] = sway(0, &[0.0, 0.123, 0.77].into());
    let (scratch, accepted) = (Scratch::new(), std::cell::Cell::new(0));
    off_grid.nodes[5].covers = vec![sinew::model::Cover { node: 5, triangles: vec![1, 2, 7] }];
    let options = "sockets = ['grip=bone3']\nloops = ['Wave']\nlods = 2";
    for packed in [pack(&character()), pack_with(&off_grid, options).unwrap().value] {
        let rig = Rig::parse(file(&packed, ".rig")).unwrap();
        let rig_path = scratch.write("whole.rig", file(&packed, ".rig"));
        let byte = prop_oneof![any::<u8>(), Just(0), Just(0xff), 0..8_u8];
        let changes = (0..3_usize, prop::collection::vec((any::<prop::sample::Index>(), byte), 1..4));
        let config =
            Config { cases: 3000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&changes, |(kind, changes)| {
            let mut bytes = file(&packed, ENDINGS[kind]).to_vec();
            for (at, byte) in changes {
                *at.get_mut(&mut bytes[16..]) = byte;
            }
            let bytes = forge(bytes);
            if play(ENDINGS[kind], &bytes, &rig).is_ok() {
                accepted.set(accepted.get() + 1);
                let paths = [scratch.write("forged", bytes), rig_path.clone()];
                match sinew::import::unpack(&paths[..(kind + 1).min(2)], &Default::default()) {
                    Ok(scene) => prop_assert_eq!(scene.value.validate(), Ok(())),
                    Err(error) => prop_assert_eq!(error.diagnostic().file.as_ref(), Some(&paths[0])),
                }
            }
            Ok(())
        });
        outcome.unwrap();
    }
    assert!(accepted.get() > 500, "the forgeries get past the checksum");
}

#[test]
fn only_optional_sections_and_known_versions_are_read() {
    let packed = pack(&character());
    let with_section = |tag: &[u8; 4]| forge([file(&packed, ".rig"), tag, &[3, 0, 0, 0, 1, 2, 3, 0]].concat());
    assert!(Rig::parse(&with_section(b"note")).is_ok());
    assert_eq!(Rig::parse(&with_section(b"NEED")).err(), Some(Error::UnknownSection(*b"NEED")));
    let mut newer = file(&packed, ".rig").to_vec();
    newer[4] = 2;
    assert_eq!(Rig::parse(&forge(newer)).err(), Some(Error::NewerVersion(2)));
}

#[test]
fn skins_and_clips_refuse_another_rig() {
    let (mut renamed, mut reposed) = (character(), character());
    renamed.nodes[2].name = "elbow".into();
    reposed.nodes[2].rest.translation.x = 0.01;
    let packed = pack(&character());
    for (other, error) in [(renamed, Error::WrongRig), (reposed, Error::WrongRestPose)] {
        let rig = Rig::parse(file(&pack(&other), ".rig")).unwrap();
        assert_eq!(["Body.skin", ".clip"].map(|ending| play(ending, file(&packed, ending), &rig)), [Err(error); 2]);
    }
}
