//! `usurp node lease-server` and `usurp node lease-manager`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::ensure;
use clap::ArgAction;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::config::{Bug, Config};
use super::folder::Folder;
use super::manager::Manager;
use super::server::{Server, StartTime};
use crate::flags::{ByName, parse_interval};
use crate::machine::Effects;
use crate::roster::Roster;
use crate::runtime::Runtime;

#[derive(Debug, clap::Args)]
struct NodeArgs {
    /// This node's name
    #[arg(long)]
    name: String,
    /// The folder that the server and its Node Manager share
    #[arg(long)]
    dir: PathBuf,
    /// Where this node's server listens
    #[arg(long, value_name = "IP:PORT")]
    server: SocketAddr,
    /// Where this node's Node Manager listens
    #[arg(long, value_name = "IP:PORT")]
    manager: SocketAddr,
    /// The other nodes' servers
    #[arg(long, value_name = "NAME=IP:PORT,...")]
    servers: ByName<SocketAddr>,
    /// How long a lease lasts; the same on every node
    #[arg(long, default_value = "400ms", value_parser = parse_interval)]
    lease: Duration,
    /// Wait for the disk after every write
    #[arg(long, default_value_t = false, action = ArgAction::Set)]
    fsync: bool,
    /// The defect to plant
    #[arg(long, default_value = "none")]
    bug: Bug,
}

impl NodeArgs {
    fn config(&self) -> anyhow::Result<Config> {
        Ok(Config {
            roster: Roster::new(&self.name, self.servers.0.keys())?,
            lease: self.lease,
            bug: self.bug,
        })
    }
}

#[derive(Debug, clap::Args)]
pub struct ManagerArgs {
    #[command(flatten)]
    node: NodeArgs,
}

impl ManagerArgs {
    pub fn run(self) -> anyhow::Result<()> {
        let (node, config) = (&self.node, self.node.config()?);
        let mut peers = config.roster.number(&node.servers.0);
        peers.push((config.roster.me, node.server));
        let me = config.manager_of(config.roster.me);
        let runtime = Runtime::bind(me, node.manager, None, peers)?;
        let folder = Folder::open(&node.dir, node.fsync)?;
        runtime.serve(Manager::new(config), folder, Effects::default())
    }
}

#[derive(Debug, clap::Args)]
pub struct ServerArgs {
    #[command(flatten)]
    node: NodeArgs,
    /// The other nodes' Node Managers
    #[arg(long, value_name = "NAME=IP:PORT,...")]
    managers: ByName<SocketAddr>,
    /// Where to answer polls: any line of JSON gets the status
    #[arg(long, value_name = "IP:PORT")]
    status: SocketAddr,
    /// Start times in seconds since 1970, for nodes that should not use their real ones
    #[arg(long, value_name = "NAME=SECONDS,...", default_value = "")]
    start_times: ByName<u64>,
}

impl ServerArgs {
    pub fn run(self) -> anyhow::Result<()> {
        let (node, config) = (&self.node, self.node.config()?);
        let roster = &config.roster;
        ensure!(
            self.managers.0.keys().eq(node.servers.0.keys()),
            "--servers and --managers must name the same nodes"
        );
        ensure!(
            roster.number(&self.start_times.0).len() == self.start_times.0.len(),
            "--start-times names a node that is not in the cluster"
        );
        let start_time = match self.start_times.0.get(&node.name) {
            Some(&seconds) => StartTime::Fixed(Duration::from_secs(seconds)),
            None => StartTime::Measured(UNIX_EPOCH.elapsed()?),
        };

        let mut managers = roster.number(&self.managers.0);
        managers.push((roster.me, node.manager));
        let mut peers = roster.number(&node.servers.0);
        peers.extend(managers.iter().map(|&(n, at)| (config.manager_of(n), at)));
        let runtime = Runtime::bind(roster.me, node.server, Some(self.status), peers)?;

        let mut folder = Folder::open(&node.dir, node.fsync)?;
        let (vote, random) = (folder.occupy()?, ChaCha8Rng::from_os_rng());
        let mut effects = Effects::default();
        let server = Server::start(config, vote, start_time, random, &mut effects);
        runtime.serve(server, folder, effects)
    }
}
