//! What a user asks of a run, and the defaults for what was left out.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use usurp_checker::Check;
use usurp_workloads::text::{Mistake, unknown};
use usurp_workloads::{DurationRange, Order, Workload, parse_duration};

use crate::clock;
use crate::input::{Source, TARGETS, WORKLOADS, fit_workload};
use crate::results::{Settings, Shard};
use crate::target::{MAX_NODES, NetworkKind, Overrides, Plan};
use crate::trial::Setup;

pub const DEFAULT_TRIALS: u64 = 8;
const DEFAULT_ROUNDS: u64 = 20;
const MAX_JOBS: usize = 1000;
const MAX_CLIENTS: u64 = 100;
/// Unlike an idle cluster, a client keeps a CPU busy.
const CLIENTS_PER_CPU: usize = 24;
const LOCAL_TARGET: &str = "usurp.yaml";

/// The options that say what cluster to start.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "The cluster")]
pub struct ClusterOptions {
    /// The system to test [default: ./usurp.yaml if there is one, else raft]
    #[arg(long, value_name = "NAME|FILE")]
    pub target: Option<String>,
    /// The target as an earlier run kept it, in place of what `target` names today.
    #[arg(skip)]
    pub saved_target: Option<Source>,
    /// How many nodes, in place of the target's number
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_NODES as u64))]
    pub nodes: Option<usize>,
    /// Set one of the target's parameters
    #[arg(long, value_name = "PARAM=VALUE", value_parser = parse_assignment)]
    pub set: Vec<(String, String)>,
    /// The longest that a recovery may take, in place of the target's bound
    #[arg(long, value_name = "TIME", value_parser = parse_length)]
    pub recovery_bound: Option<Duration>,
    /// Leave out a check
    #[arg(long, value_name = "NAME", value_parser = parse_check)]
    pub skip_check: Vec<Check>,
    /// What carries the traffic between nodes [default: proxy, unless the target needs packet]
    #[arg(long, value_name = "KIND")]
    pub network: Option<NetworkKind>,
    /// Delay every link, one way: 5ms, or 5ms-10ms for jitter
    #[arg(long, value_name = "TIME")]
    pub latency: Option<DurationRange>,
    /// Read and write through every node, and check that the results are linearizable
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(0..=MAX_CLIENTS))]
    pub clients: Option<usize>,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Request {
    /// The faults to inject; `usurp list` shows the built-in ones
    #[arg(long, value_name = "NAME|FILE", required = true)]
    pub workload: Option<String>,
    /// Fixes the choice of faults, but not the processes' timing [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Stop at the first violation
    #[arg(long)]
    pub fail_fast: bool,
    /// Where to make the run's folder
    #[arg(long, value_name = "DIR", default_value = "results")]
    pub results: PathBuf,

    /// How many fresh clusters [default: 8 for each shard, or by the workload]
    #[arg(long, value_name = "N", help_heading = "How much")]
    pub trials: Option<NonZeroU64>,
    /// How many faults for each cluster [default: 20, or by the workload]
    #[arg(long, value_name = "N", help_heading = "How much")]
    pub rounds: Option<NonZeroU64>,
    /// Keep starting trials for this long, then finish those under way
    #[arg(long, value_name = "TIME", value_parser = parse_length, help_heading = "How much")]
    pub duration: Option<Duration>,
    /// How many clusters at once [default: by the target and the number of CPUs]
    #[arg(long, value_name = "N", help_heading = "How much")]
    pub jobs: Option<NonZeroUsize>,
    /// Play only this machine's share of the trials; needs --seed
    #[arg(long, value_name = "I/N", requires = "seed", help_heading = "How much")]
    pub shard: Option<Shard>,

    #[command(flatten)]
    pub cluster: ClusterOptions,
}

/// A run in which no mistake is left to find before it starts.
pub struct Prepared {
    /// Each trial draws one. They differ in the size of the cluster, and the largest comes last.
    pub setups: Vec<Setup>,
    pub settings: Settings,
    pub results: PathBuf,
    pub duration: Option<Duration>,
    /// Where the run is not quite what was asked for.
    pub notices: Vec<String>,
}

impl ClusterOptions {
    pub(super) fn target(&self) -> &str {
        self.target.as_deref().unwrap_or(if Path::new(LOCAL_TARGET).exists() {
            LOCAL_TARGET
        } else {
            "raft"
        })
    }

    /// `rounds` defaults by the workload.
    pub fn setup(&self, workload: &Source, seed: u64, rounds: Option<u64>) -> Result<Setup> {
        let parsed: Workload = workload.parse()?;
        for (key, sizes) in [("nodes", parsed.nodes.as_slice()), ("sizes", &parsed.sizes)] {
            if sizes.iter().any(|nodes| !(1..=MAX_NODES).contains(nodes)) {
                let rule = format!("a cluster has from 1 to {MAX_NODES} nodes");
                return Err(workload.blame(Mistake::new(key, rule)));
            }
        }
        let overrides = Overrides {
            nodes: self.nodes.or(parsed.nodes),
            set: self.set.clone(),
            recovery_bound: self.recovery_bound,
            skip_checks: self.skip_check.clone(),
            clients: self.clients.unwrap_or(0),
            network: self.network,
        };
        let target = self.saved_target.clone();
        let target = target.map_or_else(|| TARGETS.open(self.target()), Ok)?;
        let plan = Plan::new(target, &overrides)?;
        ensure!(
            self.latency.is_none() || plan.has_links(),
            "--latency needs a target with two end points and a `proxied` port"
        );
        ensure!(
            plan.clients == 0 || plan.file.clients.is_some(),
            "--clients needs a target with a `clients` section, and {} has none; see docs/clients.md",
            plan.name()
        );
        let fitted = fit_workload(workload, parsed, &plan.stage())?;
        if fitted.scenarios.is_empty() {
            let why = format!(
                "no scenario here suits {} with {} nodes: see their `needs`, `min_nodes` and `weight`",
                plan.name(),
                plan.nodes
            );
            return Err(workload.blame(Mistake::new("scenarios", why)));
        }
        if fitted.harms_clocks() {
            clock::check_possible(&plan).context(clock::REFUSAL)?;
        }
        if plan.network == NetworkKind::Packet {
            crate::network::packet::check_allowed(plan.changes_user())
                .context("the packet network is not available here")?;
        }
        let rounds = rounds.or(fitted.rounds.map(u64::from)).unwrap_or(match fitted.order {
            Order::Random => DEFAULT_ROUNDS,
            Order::Listed => fitted.scenarios.len() as u64,
        });
        Ok(Setup { plan, workload: fitted, seed, rounds, latency: self.latency, fail_fast: false })
    }

    /// `nodes` is left to each trial's schedule if it varies.
    pub fn arguments(&self, nodes: Option<usize>) -> Vec<String> {
        let mut options = vec![("--target", self.target().to_owned())];
        options.extend(nodes.map(|nodes| ("--nodes", nodes.to_string())));
        options.extend(self.set.iter().map(|(name, value)| ("--set", format!("{name}={value}"))));
        options.extend(
            self.recovery_bound
                .map(|bound| ("--recovery-bound", humantime::format_duration(bound).to_string())),
        );
        options.extend(self.skip_check.iter().map(|check| ("--skip-check", check.to_string())));
        options.extend(self.network.map(|kind| ("--network", kind.name().to_owned())));
        options.extend(self.latency.map(|latency| ("--latency", latency.to_string())));
        options.extend(self.clients.map(|clients| ("--clients", clients.to_string())));
        options.into_iter().flat_map(|(option, value)| [option.to_owned(), value]).collect()
    }
}

impl Request {
    pub fn prepare(&self) -> Result<Prepared> {
        let workload = WORKLOADS.open(self.workload.as_deref().unwrap_or_default())?;
        // Short enough to type, and exact in every JSON reader.
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let mut notices = Vec::new();
        let mut setups = self.setups(&workload, seed, &mut notices)?;
        setups.iter_mut().for_each(|it| it.fail_fast = self.fail_fast);
        let setup = &setups[setups.len() - 1];
        let plan = &setup.plan;
        let fewest_nodes = Some(setups[0].plan.nodes).filter(|fewest| *fewest < plan.nodes);
        let own_duration = setup.workload.duration.filter(|_| self.trials.is_none());
        let duration = self.duration.or(own_duration.map(|length| length.0));
        let mut settings = Settings {
            target: plan.name().to_owned(),
            target_file: plan.source.path.as_ref().map(std::path::absolute).transpose()?,
            workload: workload.name,
            seed,
            nodes: plan.nodes,
            fewest_nodes,
            hunting: setup.workload.hunts(),
            params: plan
                .params
                .iter()
                .map(|(name, value)| (name.clone(), value.to_string()))
                .collect(),
            recovery_bound: plan.times.recovery_bound.into(),
            skipped_checks: plan
                .file
                .skip_checks
                .iter()
                .chain(&self.cluster.skip_check)
                .copied()
                .collect(),
            network: plan.network.name().to_owned(),
            latency: setup.latency.map(|latency| latency.to_string()),
            clients: plan.clients,
            rounds: setup.rounds,
            trials: self.trials.map(u64::from).or(duration
                .is_none()
                .then(|| DEFAULT_TRIALS * self.shard.map_or(1, |shard| shard.count))),
            jobs: 0,
            cpus: std::thread::available_parallelism().map_or(1, usize::from),
            shard: self.shard,
            arguments: self.cluster.arguments(fewest_nodes.is_none().then_some(plan.nodes)),
        };
        settings.jobs = self.jobs(plan, &settings, &mut notices)?;
        Ok(Prepared { setups, settings, results: self.results.clone(), duration, notices })
    }

    fn jobs(&self, plan: &Plan, settings: &Settings, notices: &mut Vec<String>) -> Result<usize> {
        let by_cpus = (plan.file.jobs_per_cpu.unwrap_or(2.0) * settings.cpus as f64) as usize;
        let by_clients = (CLIENTS_PER_CPU * settings.cpus).checked_div(plan.clients);
        let by_cpus = by_cpus.min(by_clients.unwrap_or(MAX_JOBS));
        let trials = settings.planned_trials().take(MAX_JOBS).count();
        ensure!(
            trials > 0,
            "this shard has no trial to play; raise --trials to the number of shards or more"
        );
        let wanted = self.jobs.map_or(by_cpus.max(1), usize::from).min(trials);

        let (limit, each) =
            (crate::os::raise_open_file_limit()? as usize, open_files_per_trial(plan));
        let by_files = limit.saturating_sub(32) / each;
        if by_files == 0 {
            bail!(
                "one cluster needs about {} open files, and the limit is {limit}; raise it with `ulimit -n`",
                each + 32
            );
        }
        let by_target = plan.file.max_jobs.map_or(MAX_JOBS, usize::from);
        let jobs = wanted.min(by_files).min(by_target);
        if jobs < wanted && (self.jobs.is_some() || jobs == by_files) {
            let why = if jobs == by_files {
                "the limit on open files"
            } else {
                "the target's `max_jobs`"
            };
            notices.push(format!("{jobs} clusters ran at once, not {wanted}, because of {why}"));
        }
        Ok(jobs)
    }
}

/// A listener for each link and port, a connection or two through it, and the pipes of each process.
fn open_files_per_trial(plan: &Plan) -> usize {
    let ports: usize = plan
        .members
        .iter()
        .map(|member| {
            member.ports.values().filter(|route| **route == crate::target::Route::Proxied).count()
        })
        .sum();
    let clients = plan.clients.min(1) * plan.nodes * crate::clients::MOST_CONNECTIONS;
    16 + clients
        + 6 * ports * plan.members.len()
        + 8 * plan.members.len() * plan.file.processes.len().max(1)
}

fn parse_assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as PARAM=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn parse_length(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?)
        .filter(|length| !length.is_zero())
        .ok_or("it must be longer than zero".to_owned())
}

fn parse_check(name: &str) -> Result<Check, String> {
    Check::named(name).ok_or_else(|| unknown("check", name, Check::ALL.map(Check::name)))
}
