//! Runs the example natively. Only this file knows of a file system.

use std::process::ExitCode;

use sinew_io::Diagnostic;

fn main() -> ExitCode {
    let (args, mut warnings) = (Vec::from_iter(std::env::args().skip(1)), Vec::new());
    let result = run(&args, &mut warnings);
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    result.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(args: &[String], warnings: &mut Vec<Diagnostic>) -> Result<(), Box<dyn std::error::Error>> {
    let load = |path: &String| std::fs::read(path).map_err(|cause| format!("cannot read {path}: {cause}"));
    match args {
        [model] => print!("{}", sinew_embed::describe(&sinew_embed::read(&load(model)?, model, warnings)?)),
        #[cfg(feature = "passes")]
        [body, outfit, clips, output] => {
            let glb = sinew_embed::dress_and_animate([&load(body)?, &load(outfit)?, &load(clips)?], warnings)?;
            std::fs::write(output, glb)?;
        }
        _ => return Err("give MODEL, or with the `passes` feature BODY OUTFIT CLIPS OUT.glb".into()),
    }
    Ok(())
}
