//! `usurp node raft`.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::ArgAction;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::config::{Bug, Config};
use super::server::Server;
use crate::flags::{ByName, parse_interval};
use crate::machine::Effects;
use crate::roster::Roster;
use crate::runtime::{Journal, Runtime};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// This node's name
    #[arg(long)]
    name: String,
    /// The folder that keeps the term, the vote and the log
    #[arg(long)]
    dir: PathBuf,
    /// Where to listen for peers
    #[arg(long, value_name = "IP:PORT")]
    listen: SocketAddr,
    /// Where to listen for clients
    #[arg(long, value_name = "IP:PORT")]
    client: SocketAddr,
    /// The other nodes
    #[arg(long, value_name = "NAME=IP:PORT,...")]
    peers: ByName<SocketAddr>,
    /// The range that each election timeout is drawn from
    #[arg(long, default_value = "150ms-300ms", value_parser = parse_range)]
    election_timeout: RangeInclusive<Duration>,
    /// The time between heartbeats, or `auto` for half the least election timeout
    #[arg(long, default_value = "auto", value_parser = parse_heartbeat)]
    heartbeat: Heartbeat,
    /// Ask whether an election could be won before starting it
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    pre_vote: bool,
    /// Step down when no majority has been heard for the longest election timeout
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    check_quorum: bool,
    /// As leader, withhold entries from this many followers
    #[arg(long, default_value_t = 0)]
    lagging_followers: usize,
    /// Wait for the disk after every write
    #[arg(long, default_value_t = false, action = ArgAction::Set)]
    fsync: bool,
    /// The defect to plant
    #[arg(long, default_value = "none")]
    bug: Bug,
}

#[derive(Clone, Debug)]
enum Heartbeat {
    Auto,
    Every(Duration),
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let roster = Roster::new(&self.name, self.peers.0.keys())?;
        let peers = roster.number(&self.peers.0);
        let runtime = Runtime::bind(roster.me, self.listen, Some(self.client), peers)?;
        let config = Config {
            roster,
            heartbeat: match self.heartbeat {
                Heartbeat::Auto => *self.election_timeout.start() / 2,
                Heartbeat::Every(interval) => interval,
            },
            election_timeout: self.election_timeout,
            pre_vote: self.pre_vote,
            check_quorum: self.check_quorum,
            lagging_followers: self.lagging_followers,
            snapshot_every: 1024,
            bug: self.bug,
        };
        let (journal, records) = Journal::open(&self.dir, self.fsync)?;
        let mut effects = Effects::default();
        let server = Server::start(config, records, ChaCha8Rng::from_os_rng(), &mut effects);
        runtime.serve(server, journal, effects)
    }
}

fn parse_range(text: &str) -> anyhow::Result<RangeInclusive<Duration>> {
    let (least, most) = text.split_once('-').context("write it like 150ms-300ms")?;
    let range = parse_interval(least)?..=parse_interval(most)?;
    ensure!(!range.is_empty(), "put the shorter time first");
    Ok(range)
}

fn parse_heartbeat(text: &str) -> anyhow::Result<Heartbeat> {
    match text {
        "auto" => Ok(Heartbeat::Auto),
        _ => parse_interval(text).map(Heartbeat::Every),
    }
}
