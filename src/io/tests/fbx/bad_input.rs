use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::fbx::builder::*;
use support::fbx::encoding::{Binary, Value, ascii, block, field};

const DEFLATED: Binary = Binary { version: 7500, big_endian: false, deflated: true };

#[track_caller]
fn assert_refused(bytes: &[u8], code: &str, words: &str) {
    let error = read(bytes).unwrap_err();
    assert_eq!(error.diagnostic().code, code, "{error}");
    assert!(error.to_string().contains(words) && error.diagnostic().help.is_some(), "{error}");
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    for bytes in [character().ascii(), DEFLATED.write(&character().records())] {
        (10..bytes.len() - 2)
            .step_by(37)
            .for_each(|length| assert_refused(&bytes[..length], "truncated-file", "model.fbx"));
    }
}

#[test]
fn an_old_version_is_refused_with_a_way_out() {
    for bytes in [ascii(&[], 5800), Binary { version: 3000, ..Binary::PLAIN }.write(&[])] {
        assert_refused(&bytes, "old-fbx", "FBX 2011 or later");
    }
}

#[test]
fn a_cycle_of_parents_is_refused() {
    let mut fbx = Fbx::new();
    let egg = fbx.null("egg", ROOT, &[]);
    let hen = fbx.null("hen", egg, &[]);
    fbx.connect(egg, hen, None);
    assert_refused(&fbx.ascii(), "damaged-fbx", "`egg`");
}

#[test]
fn a_face_with_a_missing_vertex_is_refused() {
    let mut fbx = Fbx::new();
    let model = fbx.null("shard", ROOT, &[]);
    fbx.geometry(model, &[[0.0; 3]; 3], &[&[0, 1, 3]]);
    assert_refused(&fbx.ascii(), "damaged-fbx", "`shard`");
}

#[test]
fn endless_nesting_is_refused() {
    assert_refused(format!("; FBX 7.4.0\n{}", "A: {".repeat(100_000)).as_bytes(), "damaged-fbx", "nest");
    let nested = (0..100).fold(field("A", "a"), |inner, _| block("A", [], [inner]));
    assert_refused(&Binary::PLAIN.write(&[nested]), "damaged-fbx", "byte ");
}

#[test]
fn an_array_cannot_claim_more_than_it_holds() {
    for count in [13u32, u32::MAX] {
        let mut bytes = DEFLATED.write(&character().records());
        let name = bytes.windows(9).position(|window| window == b"Verticesd").unwrap();
        bytes[name + 9..][..4].copy_from_slice(&count.to_le_bytes());
        assert_refused(&bytes, "damaged-fbx", "cannot be decoded");
    }
}

#[test]
fn keys_out_of_order_or_years_apart_are_refused() {
    for (keys, code) in [([(9, 0.0), (3, 1.0)], "damaged-fbx"), ([(0, 0.0), (1 << 30, 1.0)], "over-limit")] {
        let mut fbx = Fbx::new();
        let (node, (_, layer)) = (fbx.null("node", ROOT, &[]), fbx.take("drift", [0, 0]));
        fbx.animate(layer, node, [T, "X"], &keys, LINEAR);
        assert_refused(&fbx.ascii(), code, "`drift`");
    }
}

#[test]
fn repeated_ids_and_odd_connections_are_passed_over() {
    let mut records = character().records();
    let link = |values: [Value; 4]| block("C", values, []);
    records[4].children.push(block(
        "Model",
        [Value::Integer(1), Value::Name("Model", "twin".into()), "Null".into()],
        [],
    ));
    records[5].children.push(link(["PO".into(), Value::Integer(1), "Look".into(), Value::Integer(3)]));
    records[5].children.push(link(["OP".into(), Value::Integer(999), Value::Integer(1), T.into()]));
    let imported = read(&ascii(&records, 7400)).unwrap();
    assert_eq!((imported.value, imported.warnings[0].code), (character().import(), "repeated-id"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_ends_in_a_valid_scene_or_an_error_that_names_the_file(
        encoding in 0..3usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), b'0'..=b'9', Just(b'-')]), 1..4),
    ) {
        let fbx = character();
        let mut bytes = [fbx.ascii(), Binary::PLAIN.write(&fbx.records()), DEFLATED.write(&fbx.records())][encoding].clone();
        edits.into_iter().for_each(|(index, byte)| *index.get_mut(&mut bytes) = byte);
        match read(&bytes) {
            Ok(scene) => scene.value.validate().unwrap(),
            Err(error) => prop_assert!(error.to_string().contains("model.fbx")),
        }
    }
}
