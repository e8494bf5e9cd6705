//! The subcommands.

mod audit;
mod columns;
mod completions;
mod connectome;
mod diff;
mod export;
mod grade;
mod init;
mod pathways;
mod report;
mod resume;
mod run;
mod status;
mod stimulate;
mod sweep;
mod verify;

use organism::Result;

use crate::output::Reply;
use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Arguments),
    Resume(resume::Arguments),
    Status(status::Arguments),
    Verify(verify::Arguments),
    Diff(diff::Arguments),
    Audit(audit::Arguments),
    Sweep(sweep::Arguments),
    Pathways(pathways::Arguments),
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
    pub fn execute(
        self,
        terminal: &Terminal,
        command_line: fn() -> clap::Command,
    ) -> Result<Reply> {
        match self {
            Self::Run(arguments) => run::execute(arguments, terminal),
            Self::Resume(arguments) => resume::execute(arguments, terminal),
            Self::Status(arguments) => status::execute(arguments),
            Self::Verify(arguments) => verify::execute(arguments, terminal),
            Self::Diff(arguments) => diff::execute(arguments),
            Self::Audit(arguments) => audit::execute(arguments, terminal),
            Self::Sweep(arguments) => sweep::execute(arguments, terminal),
            Self::Pathways(arguments) => pathways::execute(arguments, terminal),
            Self::Report(arguments) => report::execute(arguments),
            Self::Export(arguments) => export::execute(arguments, terminal),
            Self::Grade(arguments) => grade::execute(arguments),
            Self::Stimulate(arguments) => stimulate::execute(arguments, terminal),
            Self::Connectome(command) => connectome::execute(command, terminal),
            Self::Columns(arguments) => columns::execute(arguments),
            Self::Init(arguments) => init::execute(arguments),
            Self::Completions(arguments) => completions::execute(arguments, command_line()),
        }
    }
}
