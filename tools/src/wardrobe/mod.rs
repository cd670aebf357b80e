//! Measures fitting on Quaternius's Universal Base Characters, Modular Character Outfits and Animation Library.

mod library;
mod poke_through;
mod speed;
mod weights;

use std::path::PathBuf;

use library::Library;

use crate::Result;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that holds the three packs as glTF, at any depth
    folder: PathBuf,
    /// Take only this measure
    #[arg(long)]
    only: Option<Measure>,
    /// Also time stacking against the push-out of this other build of sinew
    #[arg(long, value_name = "PROGRAM")]
    against: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Measure {
    PokeThrough,
    Weights,
    Speed,
}

pub fn run(args: &Args) -> Result<()> {
    let library = Library::open(&args.folder)?;
    let mut misses = 0;
    for measure in [Measure::PokeThrough, Measure::Weights, Measure::Speed] {
        misses += match measure {
            _ if args.only.is_some_and(|only| only != measure) => 0,
            Measure::PokeThrough => poke_through::measure(&library)?,
            Measure::Weights => weights::measure(&library)?,
            Measure::Speed => speed::measure(&library, args.against.as_deref())?,
        };
    }
    if misses == 0 { Ok(()) } else { Err(format!("{misses} figures miss their targets").into()) }
}

/// Ends a line of figures, and counts 1 for a miss.
fn verdict(holds: bool) -> usize {
    println!("{}", if holds { "" } else { "  MISSED" });
    usize::from(!holds)
}
