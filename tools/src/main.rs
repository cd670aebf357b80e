//! Developer tasks: `cargo run -p sinew-tools -- TASK`.

mod bench;
mod build_bench;
mod compare;
mod export_survey;
#[cfg(test)]
mod manual;
mod modelling;
mod pack_survey;
mod pair_survey;
mod retarget_survey;
mod runtime_bench;
mod samples;
mod wardrobe;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Developer tasks for sinew
#[derive(Parser)]
enum Task {
    /// Generate the sample character, its outfits and its walk
    Samples(samples::Args),
    /// Compare the normals, UVs and motion that sinew imports from FBX files with ufbx's
    CompareFbx(compare::Args),
    /// Time FBX import against ufbx, FBX2glTF and assimp
    BenchFbx(bench::peers::Args),
    /// Measure how the time and memory of FBX import grow with vertices, joints and frames
    BenchScaling,
    /// Measure how every command's time and memory grow with clips, meshes, joints, morph targets and frames
    BenchCommands(bench::commands::Args),
    /// Time packing and playback against plain ways of doing the same
    BenchRuntime(runtime_bench::Args),
    /// Pack thirty clips of a corpus, and measure their sizes and errors
    PackSurvey(pack_survey::Args),
    /// Measure and time the fitting of the Quaternius outfits
    Wardrobe(wardrobe::Args),
    /// Retarget a corpus's clips onto all its humanoids, and judge every pair
    RetargetSurvey(retarget_survey::Args),
    /// Time retargeting against importing, another build and the length of the clip
    BenchRetarget(bench::retargeting::Args),
    /// Retarget pairs onto characters of different sizes, and measure their contacts
    PairSurvey(pair_survey::Args),
    /// Time full and incremental builds of a thousand jobs
    BenchBuild(build_bench::Args),
    /// Export a corpus's skinned files to FBX, and read them back with other tools
    ExportSurvey(export_survey::Args),
}

fn main() -> ExitCode {
    if let Err(error) = run(Task::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Samples(args) => samples::run(&args),
        Task::CompareFbx(args) => compare::run(&args),
        Task::BenchFbx(args) => bench::peers::run(&args),
        Task::BenchScaling => bench::scaling::run(),
        Task::BenchCommands(args) => bench::commands::run(&args),
        Task::BenchRuntime(args) => runtime_bench::run(&args),
        Task::RetargetSurvey(args) => retarget_survey::run(&args),
        Task::BenchRetarget(args) => bench::retargeting::run(&args),
        Task::PackSurvey(args) => pack_survey::run(&args),
        Task::Wardrobe(args) => wardrobe::run(&args),
        Task::PairSurvey(args) => pair_survey::run(&args),
        Task::BenchBuild(args) => build_bench::run(&args),
        Task::ExportSurvey(args) => export_survey::run(&args),
    }
}
