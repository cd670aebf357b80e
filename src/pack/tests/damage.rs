//! Files that are damaged, forged, too new or for another rig.

use sinew_formats::{Error, FileKind, Rig};
use support::packing::ENDINGS;
use support::packing::*;
use support::playback::{forge, play};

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
