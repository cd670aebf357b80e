//! How much poke-through hiding and push-out remove, and how many holes they open.

use sinew::fitting::{FitCheckOptions, FitReport, check_fit};

use super::library::{Dressed, Figure, Library, MARGIN};
use super::verdict;
use crate::Result;

const LEAST_REMOVED_PERCENT: f64 = 95.0;
const MOST_HOLES_PERCENT: f64 = 0.05;

const LOOKS: [(&str, &[&str]); 4] = [
    ("Male", &["Male_Peasant_Body", "Male_Peasant_Arms", "Male_Peasant_Legs", "Male_Peasant_Feet"]),
    ("Male", &["Male_Ranger_Body", "Male_Peasant_Arms", "Male_Peasant_Legs", "Male_Peasant_Feet"]),
    ("Female", &["Female_Ranger_Body", "Female_Ranger_Arms", "Female_Ranger_Legs", "Female_Ranger_Feet"]),
    ("Female", &["Female_Peasant_Body", "Female_Ranger_Arms", "Female_Ranger_Legs", "Female_Ranger_Feet"]),
];

pub fn measure(library: &Library) -> Result<usize> {
    let mut misses = 0;
    for (sex, names) in LOOKS {
        let (figure, outfits) = (library.figure(sex)?, library.read_all(names)?);
        let before = report(&figure, Dressed::new(&figure.body, &outfits, |_| ())?)?;
        let together = Dressed::together(&figure.body, &outfits)?;
        let apart = Dressed::new(&figure.body, &outfits, |fit| (fit.push_out, fit.hide_body) = (Some(MARGIN), true))?;
        for (how, look) in [("together", together), ("each alone", apart)] {
            let after = report(&figure, look)?;
            println!(
                "{}, fitted {how}: {} of {} triangles hidden",
                names[0], after.hidden_triangles, after.body_triangles
            );
            for (before, after) in before.motions.iter().zip(&after.motions) {
                let removed = 100.0 * (1.0 - after.poke_through_square_metres / before.poke_through_square_metres);
                let (clip, holes) = (after.clip.as_deref().unwrap_or_default(), after.holes_percent);
                print!(
                    "  {clip:<11} {:4.1}% poked through, {removed:6.2}% of it removed, {holes:.4}% holes",
                    before.poke_through_percent
                );
                misses += verdict(removed >= LEAST_REMOVED_PERCENT && holes < MOST_HOLES_PERCENT);
            }
        }
    }
    Ok(misses)
}

fn report(figure: &Figure, Dressed { mut scene, report, .. }: Dressed) -> Result<FitReport> {
    scene.clips = figure.clips.clone();
    Ok(check_fit(&scene, &report, &FitCheckOptions::default())?)
}
