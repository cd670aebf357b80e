use std::f64::consts::TAU;

use sinew_core::Scene;
use sinew_core::model::{Clip, Cover};
use sinew_dress::fitting::{DressReport, FitCheckOptions, FitReport, check_fit};
use support::tubes::*;

/// Measures the rest pose.
fn measured((mut scene, report): (Scene, DressReport)) -> FitReport {
    scene.clips.push(Clip::new("still", 30.0, 0.0, 0.0));
    check_fit(&scene, &report, &FitCheckOptions::default()).unwrap()
}

#[test]
fn poke_through_is_the_area_of_skin_outside_the_cloth() {
    let half_buried = skinned(
        "Sleeve",
        tube(0.5..1.5, 32, |y| SKIN_RADIUS + 0.02 * (y - 1.0).signum() * (y - 1.0).abs().min(0.05) / 0.05),
    );
    let still = &measured(dressed(pillar(), &[half_buried], |_| ())).motions[0];
    assert!((still.poke_through_percent - 50.0).abs() < 0.1, "{still:?}");
    assert!((still.poke_through_square_metres / (TAU * f64::from(SKIN_RADIUS) * 0.5) - 1.0).abs() < 0.01);
    assert!((still.worst.as_ref().unwrap().depth_metres - 0.02).abs() < 1e-3);
}

#[test]
fn hiding_bare_skin_makes_holes_and_hiding_covered_skin_does_not() {
    let (mut scene, report) = dressed(pillar(), &[sleeve("Sleeve", 0.1..0.9, 0.156)], |fit| fit.hide_body = true);
    let sound = measured((scene.clone(), report.clone()));
    assert!(sound.hidden_triangles > 0 && sound.motions[0].holes_percent < 0.005, "{sound:?}");

    let top_quarter = Cover { node: 0, triangles: (30 * 64..40 * 64).collect() };
    scene.nodes[report.outfits[0].rebound.nodes[0]].covers = vec![top_quarter];
    let holes = measured((scene, report)).motions[0].holes_percent;
    assert!((20.0..27.0).contains(&holes), "{holes}");
}
