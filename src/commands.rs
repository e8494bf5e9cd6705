//! The subcommands.

mod audit;
mod columns;
mod completions;
mod connectome;
mod diff;
mod export;
mod grade;
mod init;
mod report;
mod resume;
mod run;
mod status;
mod stimulate;
mod verify;

use anyhow::Result;

use crate::output::Reply;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Arguments),
    Resume(resume::Arguments),
    Status(status::Arguments),
    Verify(verify::Arguments),
    Diff(diff::Arguments),
    Audit(audit::Arguments),
    Report(report::Arguments),
    Export(export::Arguments),
    Grade(grade::Arguments),
    Stimulate(stimulate::Arguments),
    #[command(subcommand)]
    Connectome(connectome::Command),
    Columns(columns::Arguments),
    Init(init::Arguments),
    Completions(completions::Arguments),
}

impl Command {
    pub fn execute(self) -> Result<Reply> {
        match self {
            Self::Run(arguments) => run::execute(arguments),
            Self::Resume(arguments) => resume::execute(arguments),
            Self::Status(arguments) => status::execute(arguments),
            Self::Verify(arguments) => verify::execute(arguments),
            Self::Diff(arguments) => diff::execute(arguments),
            Self::Audit(arguments) => audit::execute(arguments),
            Self::Report(arguments) => report::execute(arguments),
            Self::Export(arguments) => export::execute(arguments),
            Self::Grade(arguments) => grade::execute(arguments),
            Self::Stimulate(arguments) => stimulate::execute(arguments),
            Self::Connectome(command) => connectome::execute(command),
            Self::Columns(arguments) => columns::execute(arguments),
            Self::Init(arguments) => init::execute(arguments),
            Self::Completions(arguments) => completions::execute(arguments),
        }
    }
}
