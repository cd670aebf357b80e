use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sinew_formats::Rig;
use support::Scratch;
use support::packing::ENDINGS;
use support::packing::*;
use support::playback::{forge, play};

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
