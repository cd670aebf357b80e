//! The job that writes one interaction in one format.

use sinew_core::diagnostic::{Result, Warned};

use super::Context;
use super::output::JobOutput;
use crate::pipeline::dependencies::DependencyLog;
use crate::pipeline::manifest::Interaction;
use crate::pipeline::pair::{encode_interaction, interaction_inputs};

pub(super) fn run(job: &Interaction, context: &Context, log: &DependencyLog) -> Result<Warned<JobOutput>> {
    let reader = context.reader(log);
    let (file, output) = (reader.file(&job.file), context.output.join(&job.output));
    interaction_inputs(&file)?.iter().for_each(|input| log.record(input));
    let reading = reader.options(&job.import);
    let encoded = context.pool.install(|| encode_interaction(&file, &output, log, &reading, &job.options))?;
    Ok(encoded.map(|encoded| {
        let mut output = JobOutput::new(encoded.files, Vec::new());
        output.report_with_limits("interaction", &encoded.report, encoded.report.passed());
        output
    }))
}
