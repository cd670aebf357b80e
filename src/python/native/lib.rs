//! `sinew._native`: converts values between the Python package and the library.
//!
//! Options and reports cross as JSON, and arrays as bytes in the machine's order, so it builds without NumPy.

#![cfg(feature = "extension")]

mod arrays;
mod assembly;
mod call;
mod operations;
mod options;
mod scene;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;
    use std::process::ExitCode;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::assembly::{new_skeleton, with_clip, with_mesh};
    #[pymodule_export]
    use crate::call::Refusal;
    #[pymodule_export]
    use crate::operations::{
        build, check_file, check_scene, edit, export, export_bytes, pack, page, read, read_bytes, rebind, retarget,
    };
    #[pymodule_export]
    use crate::scene::Scene;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Python gives a module its `__file__` only after loading it.
    #[pyfunction]
    fn set_own_file(file: PathBuf) {
        sinew::pipeline::program::set_shared_library(file);
    }

    /// Runs the `sinew` command, and says whether it succeeded.
    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>, launcher: PathBuf) -> bool {
        py.detach(|| sinew::cli::run(arguments, Some(launcher)) == ExitCode::SUCCESS)
    }
}
