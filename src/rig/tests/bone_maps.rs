//! Bone maps that are parsed from memory.

use std::path::Path;

use sinew_core::Result;
use sinew_core::glam::dvec3;
use sinew_rig::matching::{BoneMap, JointMap, MatchRule, Purpose, match_joints, match_joints_with};
use support::rigs::{ADULT, Rig};
use support::{as_saved, assert_mentions};

const MAP: &str = "# Pairs a cape, and drops a toe.\n[bones]\n\"épaule\" = \"マント\"\nball_l = \"\"\n";

/// Two humanoids, each with a bone that no rule pairs with the other's.
fn rigs() -> [Rig; 2] {
    ["épaule", "マント"].map(|name| Rig::human(ADULT).with(name, "spine_03", dvec3(0.0, 1.4, -0.1)))
}

fn matches_with(map: &BoneMap) -> Result<JointMap> {
    let [from, to] = rigs().map(|rig| rig.scene());
    match_joints_with(&from, &to, Purpose::Retarget, map)
}

#[test]
fn a_parsed_map_changes_the_matches_that_it_names_and_no_others() {
    let [from, to] = rigs();
    let automatic = match_joints(&from.scene(), &to.scene(), Purpose::Retarget);
    let corrected = matches_with(&BoneMap::parse(MAP, "map.toml").unwrap()).unwrap();
    let changes: Vec<_> = (0..from.joints.len())
        .filter(|&joint| automatic.target_of(joint) != corrected.target_of(joint))
        .map(|joint| (joint, corrected.target_of(joint)))
        .collect();
    assert_eq!(changes, [(from.index("ball_l"), None), (from.index("épaule"), Some(to.index("マント")))]);
    assert_eq!(corrected.matches.last().unwrap().rule, MatchRule::BoneMap);
}

#[test]
fn crlf_a_byte_order_mark_and_utf_16_give_the_same_matches() {
    let expected = matches_with(&BoneMap::parse(MAP, "map.toml").unwrap()).unwrap();
    for bytes in as_saved(MAP) {
        assert_eq!(matches_with(&BoneMap::parse(bytes, "map.toml").unwrap()).unwrap(), expected);
    }
}

#[cfg(feature = "fs")]
#[test]
fn parsing_and_reading_give_the_same_map() {
    let scratch = support::Scratch::new();
    for bytes in as_saved(MAP) {
        let path = scratch.write("map.toml", &bytes);
        let (read, parsed) = (BoneMap::read(&path).unwrap(), BoneMap::parse(bytes, &path).unwrap());
        assert_eq!(matches_with(&read).unwrap(), matches_with(&parsed).unwrap());
        assert_eq!(read, parsed);
    }
}

#[test]
fn errors_name_the_given_name_and_the_line_in_any_encoding() {
    for (text, code, line) in [
        ("[bones]\n\nhead = \n", "malformed-toml", "line 3: head ="),
        ("# A typo.\n[bnoes]\n", "malformed-toml", "line 2: [bnoes]"),
        ("[bones]\n\"épaule\" = \"マント\"\nhaed = \"head\"\n", "unknown-bone", "line 3: haed"),
        ("[bones]\nhead = \"head\"\n\nhand_l = \"head\"\n", "bad-bone-map", "line 4: hand_l"),
    ] {
        for bytes in as_saved(text).into_iter().chain([text.into()]) {
            let error = BoneMap::parse(bytes, "the hero's map").and_then(|map| matches_with(&map)).unwrap_err();
            let diagnostic = error.diagnostic();
            assert_eq!((diagnostic.code, diagnostic.file.as_deref()), (code, Some(Path::new("the hero's map"))));
            assert_mentions(diagnostic.place.as_deref().unwrap(), &[line]);
        }
    }
}

#[test]
fn bytes_in_another_encoding_are_refused_at_their_line() {
    let error = BoneMap::parse(b"[bones]\n\"\xe9paule\" = \"head\"\n", "latin-1.toml").unwrap_err();
    assert_mentions(&error.to_string(), &["not UTF-8", "latin-1.toml", "line 2"]);
}
