//! From an interaction file to one model with every role in it, or to packed files.

mod file;
mod keys;
mod library;
mod packed;
mod runtime;
mod solve;

use std::path::{Path, PathBuf};

use file::{InteractionFile, index_of};
use library::ModelLibrary;
use sinew_anim::pair::{InteractionReport, PairOptions, merge};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::files::{self, FileSystem, OutputFile, Resolver};
use sinew_io::export;
use sinew_io::import::{ImportOptions, Limits};
use sinew_pack::PackOptions;
use solve::{SolvedSets, solve};

use super::Written;

/// Lines up, retargets and warps the roles of an interaction file.
///
/// An output with an extension is one model that holds every role, with the warps baked from where the roles start.
/// Any other is a folder for packed files, whose warps are left to the game.
///
/// ```
/// # fn main() -> sinew::Result<()> {
/// # let folder = tempfile::tempdir().unwrap();
/// # let output = folder.path().join("handshake.glb");
/// let (limits, options) = Default::default();
/// let written = sinew::pipeline::pair("samples/handshake.toml".as_ref(), &output, &limits, &options)?.value;
/// let contact = &written.report.sets[0].contacts[0];
/// assert!(contact.error_after < 0.01 && contact.error_after < contact.error_before);
/// # Ok(()) }
/// ```
pub fn pair(
    interaction: &Path,
    output: &Path,
    limits: &Limits,
    options: &PairOptions,
) -> Result<Warned<Written<InteractionReport>>> {
    let reading = ImportOptions::within(limits);
    let Warned { value, warnings } = encode_interaction(interaction, output, &FileSystem, &reading, options)?;
    files::write_all(&value.files, &value.inputs)?;
    let files = value.files.into_iter().map(|file| file.path).collect();
    Ok(Warned { value: Written { report: value.report, files }, warnings })
}

/// What [`pair`] makes, before it is written.
pub(crate) struct EncodedInteraction {
    pub(crate) report: InteractionReport,
    pub(crate) files: Vec<OutputFile>,
    /// Every file that was read.
    pub(crate) inputs: Vec<PathBuf>,
}

/// The models, clips and bone maps that an interaction file names. None of them is opened.
pub(crate) fn interaction_inputs(interaction: &Path) -> Result<Vec<PathBuf>> {
    Ok(InteractionFile::read(interaction)?.files())
}

/// [`pair`], writing nothing.
pub(crate) fn encode_interaction(
    interaction: &Path,
    output: &Path,
    resolver: &dyn Resolver,
    reading: &ImportOptions,
    options: &PairOptions,
) -> Result<Warned<EncodedInteraction>> {
    let mut warnings = Vec::new();
    let encoded = encode(interaction, output, resolver, reading, options, &mut warnings)
        .map_err(|error| error.in_file(interaction))?;
    // Sets that share their files repeat the warnings about them.
    let firsts = warnings.iter().enumerate().filter(|&(index, warning)| !warnings[..index].contains(warning));
    Ok(Warned { value: encoded, warnings: firsts.map(|(_, warning)| warning.clone()).collect() }.in_file(interaction))
}

fn encode(
    path: &Path,
    output: &Path,
    resolver: &dyn Resolver,
    reading: &ImportOptions,
    options: &PairOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<EncodedInteraction> {
    let is_packed = files::names_folder(output);
    check(options, is_packed)?;
    let spec = InteractionFile::read(path)?;
    let only_role = options.role.as_ref().map(|name| index_of("role", name, spec.role_names())).transpose()?;
    let names = spec.sets.iter().map(|set| set.name.as_str());
    let sets = match options.set.as_ref().map(|name| index_of("set", name, names)).transpose()? {
        Some(set) => &spec.sets[set..=set],
        None => &spec.sets[..],
    };
    let library = ModelLibrary::read(&spec, resolver, reading)?.drain_into(warnings);
    let SolvedSets { interaction, mut roles, reports } = solve(&library, &spec, sets, options, is_packed, warnings)?;

    let files = if is_packed {
        let mut packing = PackOptions::default();
        packing.error = options.error.unwrap_or(packing.error);
        packed::files(&files::stem_of(path), &interaction, roles, (output, &packing), warnings)?
    } else {
        let roles = if let Some(role) = only_role { vec![roles.swap_remove(role)] } else { roles };
        export::to_bytes(&merge(roles).drain_into(warnings), output, &Default::default())?.drain_into(warnings)
    };
    let mut report = InteractionReport::default();
    report.primary = spec.roles[spec.primary].0.get_ref().clone();
    report.sets = reports;
    report.max_contact_error = options.max_contact_error.map(|limit| limit.metres());
    let inputs = [path.to_owned()].into_iter().chain(spec.files()).chain(library.sources()).collect();
    Ok(EncodedInteraction { report, files, inputs })
}

fn check(options: &PairOptions, is_packed: bool) -> Result<()> {
    let (key, message, help) = match options {
        PairOptions { set: Some(_), seed: Some(_), .. } => {
            ("set", "`set` and `seed` both choose a set", "give one of them")
        }
        PairOptions { seed: Some(_), .. } | PairOptions { role: Some(_), .. } if is_packed => (
            if options.seed.is_some() { "seed" } else { "role" },
            "packed files hold every role, and leave the choice of set to the game",
            "leave out `seed` and `role`, or write a `.glb` file",
        ),
        PairOptions { error: Some(_), .. } if !is_packed => {
            ("error", "`error` is for packed files", "leave it out, or name a folder")
        }
        PairOptions { max_contact_error: Some(limit), .. } if !(0.0..).contains(&limit.metres()) => {
            ("max-contact-error", "`max-contact-error` cannot be negative", "give a length such as `2cm`")
        }
        _ => return Ok(()),
    };
    Err(Error::new("invalid-option", message).about(key).help(help))
}
