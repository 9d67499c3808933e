//! The command line: argument parsing and printing only, one file for each command.

mod audit;
mod bisect;
mod builds;
mod completions;
mod destination;
mod diff;
mod edit;
mod explore;
mod init;
mod ls;
mod man;
mod masks;
#[cfg(feature = "mcp")]
mod mcp;
mod output;
mod overview;
mod play;
mod probe;
mod progress;
mod record;
mod replay;
mod reports;
mod review;
mod run;
mod session;
mod show;
mod shrink;
mod source;
mod stabilize;
mod start;
mod steps;
mod table;
mod tempo;
mod trim;
mod writable;

use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::base::error::Result;

const EXAMPLE: &str = "Example:
  tuirec record edit --fixture tests/notes -- vim todo.txt
  tuirec replay edit --diff --bin ~/src/vim/src/vim
  git log tuirec/audit";

/// Record a terminal program once, replay it against a new binary, and diff the screens
#[derive(Parser)]
#[command(name = "tuirec", version, max_term_width = 100, after_help = EXAMPLE)]
struct Cli {
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,

    #[command(subcommand)]
    command: TopCommand,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum TopCommand {
    Record(record::Args),
    Replay(replay::Args),
    Review(review::Args),
    Edit(edit::Args),
    Stabilize(stabilize::Args),
    Bisect(bisect::Args),
    Explore(explore::Args),
    Shrink(shrink::Args),
    Run(run::Args),
    Session(session::Args),
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    Diff(diff::Args),
    Show(show::Args),
    Play(play::Args),
    Trim(trim::Args),
    Ls(ls::Args),
    Probe(probe::Args),
    Audit(audit::Args),
    Init(init::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl TopCommand {
    /// Runs the command, and gives its exit code.
    fn run(self) -> Result<u8> {
        match self {
            Self::Record(args) => record::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Review(args) => review::run(args),
            Self::Edit(args) => edit::run(args),
            Self::Stabilize(args) => stabilize::run(args),
            Self::Bisect(args) => bisect::run(args),
            Self::Explore(args) => explore::run(args),
            Self::Shrink(args) => shrink::run(args),
            Self::Run(args) => run::run(args),
            Self::Session(args) => session::run(args),
            #[cfg(feature = "mcp")]
            Self::Mcp(args) => mcp::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Show(args) => show::run(args),
            Self::Play(args) => play::run(args),
            Self::Trim(args) => trim::run(args),
            Self::Ls(args) => ls::run(args),
            Self::Init(args) => init::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
            Self::Probe(_) => probe::run(),
            Self::Audit(args) => audit::run(args),
        }
    }
}

/// The `tuirec` program.
pub fn main() -> ExitCode {
    crate::run::probe::stand_in::use_this_binary();
    ExitCode::from(probe::intercept().unwrap_or_else(parse_and_run).unwrap_or_else(|error| {
        output::error(&error);
        error.exit_code()
    }))
}

fn parse_and_run() -> Result<u8> {
    // Only help needs the flags of every command, which take a millisecond to set up.
    let cli = Cli::try_parse().unwrap_or_else(|_| {
        let matches = overview::with_overview(Cli::command()).get_matches();
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    });
    match cli.color {
        ColorChoice::Auto => {}
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    crate::base::cleanup::allowing_background(|| cli.command.run())
}
