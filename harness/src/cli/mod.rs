//! The command line: arguments in, an exit status out.

pub mod check;
pub mod compare;
mod init;
mod list;
mod output;
mod replay;
pub mod report;
mod run;
mod shrink;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use tracing_subscriber::EnvFilter;
use usurp_checker::Verdict;

pub use output::{print, print_result};

use crate::network::packet::keeper;
use crate::process::guard;
use crate::run::{ClusterOptions, LogWriter};

const VALID: u8 = 0;
const INVALID: u8 = 1;
const BAD_INPUT: u8 = 2;
const INCONCLUSIVE: u8 = 3;

/// Attacks the leader of a real cluster: were there ever two, and how long was there none?
#[derive(Parser)]
#[command(name = "usurp", version, arg_required_else_help = true)]
#[command(subcommand_negates_reqs = true)]
#[command(after_help = "Try: usurp --workload partition\n\
                        Exit status: 0 valid, 1 invalid, 2 bad usage or input, 3 inconclusive")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Log faults and leaders as they happen; twice, every event. RUST_LOG overrides it
    #[arg(short, long, action = clap::ArgAction::Count, global = true)]
    verbose: u8,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Judge a saved history again
    Check(check::Args),
    /// Rebuild a run's report, or merge several runs or shards
    Report(report::Args),
    /// Say whether recovery got slower between two runs
    Compare(compare::Args),
    /// Play a trial's schedule again, and say how often it fails
    Replay(replay::Args),
    /// Cut a failing trial's schedule down to the steps that matter, and write shrunk.yaml in its folder
    Shrink(shrink::Args),
    /// Start one cluster and show what was seen, with advice where it falls short
    Doctor(ClusterOptions),
    /// Show the built-in targets and workloads
    List,
    /// Write a commented usurp.yaml to start from
    Init(init::Args),
    /// Print the JSON Schema of a kind of file, for editors
    Schema { kind: FileKind },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Run one node of a reference cluster
    #[command(subcommand)]
    Node(usurp_node::Command),
}

#[derive(Clone, Copy, ValueEnum)]
enum FileKind {
    Target,
    Workload,
}

pub fn main() -> ExitCode {
    // These start before every node and every trial, so they skip the rest.
    let first = std::env::args_os().nth(1).unwrap_or_default();
    if first == guard::ARGUMENT {
        return guard::run().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    } else if first == keeper::ARGUMENT {
        let kept = keeper::run().inspect_err(|error| eprint!("{error:#}"));
        return kept.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let cli = parse();
    if !matches!(cli.command, Some(Command::Node(_))) {
        set_up_logging(cli.verbose);
        stop_on_panic();
    }
    ExitCode::from(match dispatch(cli) {
        Ok(Verdict::Valid) => VALID,
        Ok(Verdict::Invalid) => INVALID,
        Ok(Verdict::Inconclusive) => INCONCLUSIVE,
        Err(error) => {
            let _ = writeln!(
                LogWriter,
                "error: {}",
                crate::report::message(&format!("{error:#}")).trim_end()
            );
            BAD_INPUT
        }
    })
}

/// Only `-v` may come before a command: a run's option would be ignored there.
fn parse() -> Cli {
    let mut command = Cli::command();
    let matches = command.get_matches_mut();
    let is_given =
        |arg: &&Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    let mut options = command
        .get_arguments()
        .filter(|arg| !arg.is_global_set() && matches.ids().any(|id| id == arg.get_id()));
    if let (Some(name), Some(stray)) = (matches.subcommand_name(), options.find(is_given)) {
        let why = format!("`{stray}` cannot come before `{name}`; a command's options follow it");
        Cli::command().error(ErrorKind::ArgumentConflict, why).exit();
    }
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

fn dispatch(cli: Cli) -> Result<Verdict> {
    let Some(command) = cli.command else {
        return run::run(cli.run);
    };
    match command {
        Command::Check(args) => return check::run(args),
        Command::Report(args) => return report::run(args),
        Command::Compare(args) => return compare::run(args),
        Command::Replay(args) => return replay::run(args),
        Command::Shrink(args) => return shrink::run(args),
        Command::Doctor(options) => {
            let (text, verdict) = crate::report::diagnose(&crate::run::doctor::examine(&options)?);
            print(&text);
            return Ok(verdict);
        }
        Command::List => list::run()?,
        Command::Init(args) => init::run(&args)?,
        Command::Schema { kind } => print(&crate::results::files::json(&match kind {
            FileKind::Target => schemars::schema_for!(crate::target::TargetFile),
            FileKind::Workload => schemars::schema_for!(usurp_workloads::Workload),
        })?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "usurp", &mut script);
            print(&String::from_utf8_lossy(&script));
        }
        Command::Node(node) => usurp_node::run(node)?,
    }
    Ok(Verdict::Valid)
}

fn set_up_logging(verbosity: u8) {
    let level = ["warn", "usurp=info", "usurp=debug"][usize::from(verbosity).min(2)];
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| level.into()))
        .with_writer(|| LogWriter)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .init();
}

/// A task that died quietly could be the one that would have seen the violation. The guards see
/// the process go, and kill the nodes.
fn stop_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(INCONCLUSIVE.into());
    }));
}
