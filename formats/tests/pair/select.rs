//! Choosing among sets.

use proptest::prelude::*;
use sinew_formats::glam::DVec3;
use sinew_formats::pair::{Criterion, Interaction, Placement, Refusal, Set};
use support::interactions::{at, every_criterion, roles, set};
use support::seeded;

fn of(sets: Vec<Set>) -> Interaction {
    Interaction::new(roles(), 0, Vec::new(), sets).unwrap()
}

/// The fraction of 20,000 seeds that choose each set.
fn frequencies(interaction: &Interaction, guest: Placement) -> Vec<f64> {
    let mut frequencies = vec![0.0; interaction.sets().len()];
    for seed in 0..20_000 {
        frequencies[interaction.select(&[Placement::IDENTITY, guest], seed, |_, _| true, |_| ()).unwrap()] += 5e-5;
    }
    frequencies
}

#[test]
fn choices_follow_the_weights_of_the_sets_that_pass() {
    let near = || vec![Criterion::Distance { least: 0.0, most: 1.0 }];
    let weighted = of(vec![set(0.0, vec![]), set(1.0, vec![]), set(6.0, near()), set(3.0, vec![]), set(0.0, vec![])]);
    let unweighted = of(vec![set(0.0, vec![]), set(5.0, near()), set(0.0, vec![]), set(0.0, vec![])]);
    for (interaction, distance, expected) in [
        (&weighted, 0.5, &[0.0, 0.1, 0.6, 0.3, 0.0][..]),
        (&weighted, 2.0, &[0.0, 0.25, 0.0, 0.75, 0.0]),
        (&unweighted, 2.0, &[1.0 / 3.0, 0.0, 1.0 / 3.0, 1.0 / 3.0]),
    ] {
        for (found, expected) in frequencies(interaction, at(0.0, distance, 0.0)).into_iter().zip(expected) {
            // Four standard deviations, which for a set that cannot be chosen is nothing.
            assert!(
                (found - expected).abs() <= 4.0 * (expected * (1.0 - expected) / 20_000.0_f64).sqrt(),
                "{found} for {expected}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_set_is_refused_exactly_when_its_criterion_fails(
        (x, y, z) in (-2.5..2.5_f64, -0.7..0.7_f64, -1.0..3.5_f64), degrees in 90.0..270.0_f64,
        host in (-50.0..50.0, -50.0..50.0, -180.0..180.0), is_unarmed: bool, seed: u64,
    ) {
        let (to_guest, facing) = (DVec3::new(x, 0.0, z), DVec3::new(degrees.to_radians().sin(), 0.0, degrees.to_radians().cos()));
        let passes = [
            (1.0..=3.0).contains(&to_guest.length()),
            x.abs() <= z,
            facing.dot(-to_guest.normalize()) >= 0.5,
            (150.0..=210.0).contains(&degrees),
            x.abs() <= 1.0 && y.abs() <= 0.5 && (0.0..=2.5 + 0.5 * x.abs()).contains(&z),
            is_unarmed,
        ];
        let interaction = of(every_criterion().into_iter().map(|criterion| set(1.0, vec![criterion])).collect());
        let host = at(host.0, host.1, host.2);
        let actors = [host, host * Placement { position: DVec3::new(x, y, z), yaw: degrees.to_radians() }];
        let mut passed = [true; 6];
        let custom = |name: &str, role| (name, role) == ("unarmed", 1) && is_unarmed;
        let chosen = interaction.select(&actors, seed, custom, |refusal| passed[refusal.set] = false);
        prop_assert_eq!(passed, passes);
        prop_assert!(chosen.map_or(!passes.contains(&true), |set| passes[set]));
    }
}

#[test]
fn a_refusal_says_what_was_measured_and_what_is_allowed() {
    let interaction = of(every_criterion().into_iter().map(|criterion| set(1.0, vec![criterion])).collect());
    let mut reasons = Vec::new();
    let explain = |refusal: Refusal| reasons.push(interaction.explain(refusal).to_string());
    assert_eq!(interaction.select(&[Placement::IDENTITY, at(4.0, 0.0, 0.0)], 1, |_, _| false, explain), None);
    let expected = [
        "`guest` is 4.00 m from `host`, and the most is 3.00 m",
        "`guest` is 90.0° off the axis of the cone from `host`, and the most is 45.0°",
        "`host` is 90.0° off the axis of the cone from `guest`, and the most is 60.0°",
        "`guest` is turned 180.0° from the facing wanted, and the most is 30.0°",
        "`guest` is 3.00 m outside the area",
        "`guest` does not pass `unarmed`",
    ];
    assert_eq!(reasons, expected);
}

#[test]
fn bounds_are_inclusive_and_an_actor_that_is_nowhere_fails() {
    let interaction = of(vec![set(1.0, every_criterion())]);
    let select = |guest| interaction.select(&[at(3.0, 4.0, 33.0), at(3.0, 4.0, 33.0) * guest], 0, |_, _| true, |_| ());
    assert_eq!(select(at(0.0, 1.0, 150.0)), Some(0));
    assert_eq!(select(at(0.0, 0.999, 150.0)), None);
    assert_eq!(select(at(f64::NAN, 1.0, 180.0)), None);
}
