//! The `organism` command. Each subcommand has a file in `commands/`.

mod commands;
mod options;
mod output;
mod terminal;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use organism::{Error, Result, mujoco_version};

use crate::commands::Command;
use crate::output::{Reply, Status};
use crate::terminal::Terminal;

/// It asks for huge pages and reuses freed memory, which spares most page faults in reading tables.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// MuJoCo's library uses AVX as it is loaded, which is before `main`; `.preinit_array` is earlier.
// SAFETY: the function ignores the loader's arguments, and needs nothing to be initialised.
#[cfg(target_arch = "x86_64")]
#[unsafe(link_section = ".preinit_array")]
#[used]
static REQUIRE_AVX: extern "C" fn() = {
    extern "C" fn check() {
        if !is_x86_feature_detected!("avx") {
            output::note(
                "error: MuJoCo's library needs a processor with AVX, and this one has none",
            );
            signal_hook::low_level::exit(Status::Failed as i32);
        }
    }
    check
};

/// A fly-connectome brain walks a MuJoCo quadruped. Every run replays, resumes and audits bit for bit.
#[derive(Parser)]
#[command(
    name = "organism",
    after_help = "\
Examples:
  organism run --out results/first              two cycles on the built-in surrogate
  organism run --connectome flywire --cycles 48 the real wiring, for a simulated hour
  organism verify results/first                 replay it, and compare every bit
  organism audit results/first                  measure what each organ contributes
  organism sweep --vary 'seed=[1,2]' --out grid a grid over any settings, times animals
  organism report results/first                 write results/first/report.html

Exit status: 0 done or identical; 1 a check found a difference or damage; 2 anything else wrong."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: all cores]. It never changes a result
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print one JSON object in place of text
    #[arg(long, global = true)]
    json: bool,
}

fn command_line() -> clap::Command {
    let version = format!(
        "{} (MuJoCo {}, run format {})",
        env!("CARGO_PKG_VERSION"),
        mujoco_version(),
        organism::FORMAT
    );
    Arguments::command().version(version)
}

fn execute(Arguments { command, threads, .. }: Arguments) -> Result<Reply> {
    let terminal = Terminal::new()?;
    organism::with_threads(threads.map(NonZeroUsize::get), || {
        command.execute(&terminal, command_line)
    })
}

fn main() -> ExitCode {
    let arguments = match command_line()
        .try_get_matches()
        .and_then(|found| Arguments::from_arg_matches(&found))
    {
        Ok(arguments) => arguments,
        // A script that asked for JSON gets it even for a mistake in its call.
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            return output::finish(
                Err(Error::invalid(error.to_string().trim_start_matches("error: ").trim_end())),
                true,
            );
        }
        Err(error) => error.exit(),
    };
    let json = arguments.json;
    output::finish(execute(arguments), json)
}
