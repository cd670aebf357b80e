//! Whether a mesh or a clip was made for a skeleton.
//!
//! ```no_run
//! let read = |path| sinew::import::read(path, &Default::default()).map(|read| read.value);
//! let fit = sinew::fits::fit(&read("hero.glb")?, &read("jacket.glb")?);
//! fit.misfits.iter().for_each(|misfit| println!("{misfit}"));
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_rig::fits::{Fit, Misfit, MisfitKind, fit};
