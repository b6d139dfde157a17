//! The reference clusters that ship with usurp.
//!
//! Each protocol is a state machine without I/O (see `machine`). In a real process `runtime`
//! gives it sockets, a disk and a clock; in tests `simulation` gives it make-believe ones.

mod machine;
mod raft;
mod roster;
mod runtime;

/// One process of a reference cluster.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// A Raft server that keeps key-value registers
    Raft(raft::Args),
}

/// Runs the process until a signal ends it.
pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Raft(args) => args.run(),
    }
}
