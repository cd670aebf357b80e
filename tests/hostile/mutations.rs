use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use support::{Scratch, sample, seeded};

use super::targets;

#[derive(Clone, Debug)]
enum Mutation {
    Set(Index, u8),
    /// Puts an extreme number in place of the next digit.
    Number(Index, &'static str),
    Cut(Index, usize),
    Repeat(Index, usize),
}

impl Mutation {
    fn any() -> impl Strategy<Value = Self> {
        let numbers =
            prop::sample::select(&["-1", "0", "4294967295", "1e38", "1e-45", "1e999", "99999999999999999999"]);
        let byte = prop_oneof![any::<u8>(), Just(0), Just(0x7f), Just(0xff)];
        prop_oneof![
            4 => (any::<Index>(), byte).prop_map(|(at, byte)| Self::Set(at, byte)),
            2 => (any::<Index>(), numbers).prop_map(|(at, number)| Self::Number(at, number)),
            1 => (any::<Index>(), 1..40usize).prop_map(|(at, length)| Self::Cut(at, length)),
            1 => (any::<Index>(), 1..40usize).prop_map(|(at, length)| Self::Repeat(at, length)),
        ]
    }

    fn apply(&self, bytes: &mut Vec<u8>) {
        let end = bytes.len();
        let span = |at: &Index, length: usize| at.index(end)..end.min(at.index(end) + length);
        match self {
            Self::Set(at, byte) => *at.get_mut(bytes) = *byte,
            Self::Number(at, number) => {
                if let Some(digit) = span(at, 200).find(|&at| bytes[at].is_ascii_digit()) {
                    bytes.splice(digit..=digit, number.bytes());
                }
            }
            Self::Cut(at, length) => drop(bytes.drain(span(at, *length))),
            Self::Repeat(at, length) => {
                let repeated = bytes[span(at, *length)].to_vec();
                bytes.splice(span(at, 0), repeated);
            }
        }
    }
}

/// Both outcomes must occur, or the mutations say nothing.
fn mutate(whole: &[u8], cases: u32, is_read: impl Fn(&[u8]) -> bool) {
    assert!(is_read(whole));
    let read = Cell::new(0);
    let outcome = TestRunner::new(seeded(cases)).run(&prop::collection::vec(Mutation::any(), 1..3), |mutations| {
        let mut bytes = whole.to_vec();
        mutations.iter().for_each(|mutation| mutation.apply(&mut bytes));
        read.set(read.get() + u32::from(is_read(&bytes)));
        Ok(())
    });
    outcome.unwrap();
    assert!((1..cases).contains(&read.get()), "{} of {cases} were read", read.get());
}

#[test]
fn a_mutated_model_is_refused_by_name_or_can_be_written() {
    let scratch = Scratch::with_samples();
    for name in ["clip.bvh", "clip.gltf"] {
        scratch.succeeds(&["convert", "walk.glb", "-o", name]);
    }
    let own = ["clip.bvh", "clip.gltf"].map(|name| (name, scratch.read(name)));
    let samples = ["walk.fbx", "trousers.fbx", "jacket.glb"].map(|name| (name, std::fs::read(sample(name)).unwrap()));
    for (name, whole) in own.into_iter().chain(samples) {
        mutate(&whole, 120, |bytes| targets::model(&scratch.path(""), name, bytes));
    }
}

#[test]
fn a_mutated_packed_file_with_a_forged_checksum_is_refused_or_plays() {
    let scratch = Scratch::new();
    let files: [&[u8]; 7] = [
        targets::RIGS[0],
        include_bytes!("../frozen/version-1/compressed/Flag.skin"),
        include_bytes!("../frozen/version-1/layers/feet.boot.Boot.skin"),
        include_bytes!("../frozen/version-1/shape/body.shape"),
        include_bytes!("../frozen/version-1/character/Cape.skin"),
        include_bytes!("../frozen/version-1/character/Wave.clip"),
        include_bytes!("../frozen/version-1/interaction.pair"),
    ];
    files.into_iter().for_each(|whole| mutate(whole, 300, |bytes| targets::packed(&scratch.path(""), bytes)));
}

#[test]
fn mutated_text_is_read_or_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write("a.gltf", include_bytes!("../frozen/version-1/built/triangle.gltf"));
    let manifest =
        "[characters.hero]\nbody = 'a.gltf'\nfit.push-out = '3mm'\nslots.top = { layer = 2, coat = 'a.gltf' }\n";
    for whole in [manifest, "[bones]\nHips = 'pelvis' # 1\nSpine2 = 'spine_03'\n"] {
        mutate(whole.as_bytes(), 200, |bytes| targets::typed(&scratch.path(""), bytes));
    }
}
