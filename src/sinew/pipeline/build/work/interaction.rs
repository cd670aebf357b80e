//! Characters that act together.

use sinew_core::diagnostic::{Result, Warned};

use super::Context;
use super::reader::Reader;
use super::summary::Made;
use crate::pipeline::manifest::Interaction;
use crate::pipeline::pair::{encode_interaction, interaction_inputs};

pub(super) fn run(job: &Interaction, context: &Context, reader: &Reader) -> Result<Warned<Made>> {
    let (file, output) = (reader.file(&job.file), context.output.join(&job.output));
    interaction_inputs(&file)?.iter().for_each(|input| reader.log.record(input));
    let reading = reader.options(&job.import);
    Ok(context.pool.install(|| encode_interaction(&file, &output, &reader.log, &reading, &job.options))?.map(
        |encoded| {
            let mut made = Made::new(encoded.files, Vec::new());
            made.judged("interaction", &encoded.report, encoded.report.passed());
            made
        },
    ))
}
