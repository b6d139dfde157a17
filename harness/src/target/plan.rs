//! A target with its parameters settled: all that the trials of a run have in common.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use minijinja::{Value, context};
use usurp_checker::{Check, EndPoints, Name, Start, Terms};
use usurp_workloads::text::Mistake;
use usurp_workloads::{Chance, Feature, Stage, parse_duration};

use super::file::{NetworkKind, Route, TargetFile};
use super::observer::Reading;
use super::params::{self, Scalar};
use super::template::Template;
use crate::input::{Source, TARGETS};

pub const MAX_NODES: usize = 31;

/// What the command line and the workload change about a target.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub nodes: Option<usize>,
    pub set: Vec<(String, String)>,
    pub recovery_bound: Option<Duration>,
    pub skip_checks: Vec<Check>,
    pub clients: usize,
    pub network: Option<NetworkKind>,
}

/// A node or a service.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: Name,
    pub ports: IndexMap<String, Route>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub source: Source,
    pub file: TargetFile,
    pub params: BTreeMap<String, Scalar>,
    pub nodes: usize,
    pub clients: usize,
    /// By end point: the nodes, then the services.
    pub members: Vec<Member>,
    pub network: NetworkKind,
    pub readings: Vec<Reading>,
    pub checks: BTreeSet<Check>,
    pub times: Times,
    pub clock: ClockRules,
    /// Where the target's own files are.
    pub target_dir: PathBuf,
    /// PATH, and the target's `path` after it.
    pub search_path: OsString,
}

#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub recovery_bound: Duration,
    pub startup: Duration,
    pub heartbeat: Option<Duration>,
    pub stall: Duration,
    pub stop: Duration,
    pub restart: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct ClockRules {
    pub monotonic: bool,
    /// As a fraction.
    pub drift: Option<f64>,
}

impl Plan {
    /// Finds every mistake that can be found without starting anything.
    pub fn new(source: Source, overrides: &Overrides) -> Result<Self> {
        let file: TargetFile = source.parse()?;
        source.check_format(file.format)?;
        let params = params::resolve(&file.params, &overrides.set)?;
        let nodes = overrides.nodes.or(file.nodes).unwrap_or(3);
        let blame = |mistake| source.blame(mistake);
        let skipped = |check: &Check| {
            file.skip_checks.contains(check) || overrides.skip_checks.contains(check)
        };
        let wanted = Check::ALL.into_iter().filter(|check| {
            check.is_default()
                || file.checks.contains(check)
                || *check == Check::Linearizable && overrides.clients > 0
        });
        let here = std::env::current_dir().context("cannot find the current folder")?;
        let target_dir = source
            .path
            .as_deref()
            .and_then(Path::parent)
            .map_or(here.clone(), |dir| here.join(dir));
        let plan = Self {
            members: members(&file, nodes).map_err(blame)?,
            network: network(&file, overrides).map_err(blame)?,
            readings: readings(&file).map_err(blame)?,
            checks: wanted.filter(|check| !skipped(check)).collect(),
            times: times(&file, &context! { params, node_count => nodes }, overrides)
                .map_err(blame)?,
            clock: clock(&file, &context! { params }).map_err(blame)?,
            search_path: search_path(&file.path, &target_dir).map_err(blame)?,
            target_dir: target_dir.components().collect(),
            source: source.clone(),
            file,
            params,
            nodes,
            clients: overrides.clients,
        };
        plan.check_provable().and_then(|()| plan.rehearse()).map_err(blame)?;
        Ok(plan)
    }

    pub fn name(&self) -> &str {
        self.file.name.as_ref().unwrap_or(&self.source.name)
    }

    /// A built-in target's helper files are in the binary, so they have to be put somewhere.
    pub fn unpack_into(&mut self, folder: &Path) -> Result<()> {
        let Some(files) =
            TARGETS.builtin.get_dir(&self.source.name).filter(|_| self.source.path.is_none())
        else {
            return Ok(());
        };
        self.target_dir = std::path::absolute(folder.join(files.path()))?;
        std::fs::create_dir_all(&self.target_dir)
            .and_then(|()| files.extract(folder))
            .with_context(|| format!("cannot write {}", self.target_dir.display()))
    }

    pub fn has_links(&self) -> bool {
        self.members.len() > 1
            && self
                .members
                .iter()
                .any(|member| member.ports.values().any(|route| *route == Route::Proxied))
    }

    pub fn stage(&self) -> Stage {
        let names =
            |members: &[Member]| members.iter().map(|member| member.name.to_string()).collect();
        let groups = self
            .readings
            .iter()
            .filter_map(|reading| reading.group.as_ref())
            .chain(&self.file.recovery_groups);
        let features = [
            (Feature::Links, self.has_links()),
            (Feature::Packets, self.has_links() && self.network == NetworkKind::Packet),
            (Feature::JumpsAhead, !self.clock.monotonic || self.clock.drift.is_none()),
            (Feature::Skew, self.clock.monotonic),
            (Feature::JumpsBack, !self.clock.monotonic),
            (Feature::Services, !self.file.services.is_empty()),
            (Feature::Parts, self.file.processes.len() > 1),
            (Feature::Acts, self.checks.contains(&Check::NoStaleAct)),
        ];
        Stage {
            nodes: names(&self.members[..self.nodes]),
            services: names(&self.members[self.nodes..]),
            parts: self.file.processes.keys().cloned().collect(),
            groups: groups.cloned().collect::<BTreeSet<_>>().into_iter().collect(),
            features: features
                .into_iter()
                .filter(|(_, has)| *has)
                .map(|(feature, _)| feature)
                .collect(),
        }
    }

    /// The first line of a trial's history.
    pub fn start(&self, seed: u64, trial: u64) -> Start {
        let names = |members: &[Member]| members.iter().map(|member| member.name.clone()).collect();
        let optional = self.file.processes.iter().filter(|(_, process)| process.optional);
        Start {
            format: usurp_checker::event::FORMAT,
            nodes: names(&self.members[..self.nodes]),
            services: names(&self.members[self.nodes..]),
            recovery_bound_us: self.times.recovery_bound.into(),
            checks: self.checks.iter().map(|check| check.name().into()).collect(),
            quorum: self.file.quorum,
            terms: self.file.terms,
            recovery_groups: self.file.recovery_groups.iter().map(Name::from).collect(),
            optional_parts: optional.map(|(name, _)| name.into()).collect(),
            trial: Some(trial),
            seed: Some(seed),
        }
    }

    /// Refuses a check that could never fail, since its passing would mislead.
    fn check_provable(&self) -> Result<(), Mistake> {
        let termless = self.file.terms == Terms::None;
        let logs = self.readings.iter().any(|reading| reading.poll.is_none());
        let problem = if termless && self.checks.contains(&Check::TermsNeverFall) {
            "`terms-never-fall` needs terms, and this target has none"
        } else if termless
            && self.checks.contains(&Check::ExclusiveLeadership)
            && !logs
            && !self.has_links()
        {
            "without terms, polls alone cannot prove an overlap: the node may have won again in between. \
             Observe a log line for each win too, or put the store behind a `proxied` port under `services`"
        } else {
            return Ok(());
        };
        Err(Mistake::new("checks", problem))
    }
}

fn members(file: &TargetFile, nodes: usize) -> Result<Vec<Member>, Mistake> {
    if !(1..=MAX_NODES).contains(&nodes) {
        return Err(Mistake::new(
            "nodes",
            format!("a cluster has from 1 to {MAX_NODES} nodes, not {nodes}"),
        ));
    }
    if file.command.is_some() != file.processes.is_empty() {
        return Err(Mistake::new("processes", "a target needs one of `command` and `processes`"));
    }
    let member = |name: String, ports: &IndexMap<String, Route>| Member {
        name: name.into(),
        ports: ports.clone(),
    };
    let mut members: Vec<Member> =
        (1..=nodes).map(|index| member(format!("n{index}"), &file.ports)).collect();
    for (name, service) in &file.services {
        // It becomes a file's name and a word in templates and workloads.
        let plain = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if !plain
            || members.iter().any(|member| member.name == name)
            || members.len() == EndPoints::CAPACITY
        {
            let rule = "a service's name is letters, digits, `_` and `-`, and not a node's; at most 33 services fit";
            return Err(Mistake::new(format!("services/{name}"), rule));
        }
        members.push(member(name.clone(), &service.ports));
    }
    Ok(members)
}

fn network(file: &TargetFile, overrides: &Overrides) -> Result<NetworkKind, Mistake> {
    match (file.network, overrides.network) {
        (Some(NetworkKind::Packet), Some(NetworkKind::Proxy)) => Err(Mistake::new(
            "network",
            "this target needs the packet network; leave out `--network proxy`",
        )),
        (own, asked) => Ok(asked.or(own).unwrap_or_default()),
    }
}

fn readings(file: &TargetFile) -> Result<Vec<Reading>, Mistake> {
    if file.observe.is_empty() {
        return Err(Mistake::new("observe", "without an observer usurp cannot see who leads"));
    }
    let processes: Vec<&String> = file.processes.keys().collect();
    let observers = file.observe.iter().enumerate();
    observers
        .map(|(at, it)| {
            it.reading(&processes).map_err(|why| Mistake::new(format!("observe/{at}"), why))
        })
        .collect()
}

pub(super) fn duration(
    template: &Option<Template>,
    context: &Value,
    path: &str,
) -> Result<Option<Duration>, Mistake> {
    let Some(template) = template else {
        return Ok(None);
    };
    match parse_duration(&template.render(context, path)?) {
        Ok(Duration::ZERO) => Err(Mistake::new(path, "this must be longer than zero")),
        parsed => parsed.map(Some).map_err(|message| Mistake::new(path, message)),
    }
}

fn times(file: &TargetFile, context: &Value, overrides: &Overrides) -> Result<Times, Mistake> {
    let ten_seconds = Duration::from_secs(10);
    let own_bound = duration(&file.recovery_bound, context, "recovery_bound")?;
    let recovery_bound = overrides.recovery_bound.or(own_bound).unwrap_or(ten_seconds);
    let or_ms = |template, path, default| {
        Ok(duration(template, context, path)?.unwrap_or(Duration::from_millis(default)))
    };
    Ok(Times {
        recovery_bound,
        startup: duration(&file.startup_timeout, context, "startup_timeout")?
            .unwrap_or(recovery_bound.max(ten_seconds)),
        heartbeat: duration(&file.heartbeat, context, "heartbeat")?,
        stall: or_ms(&file.stall_threshold, "stall_threshold", 100)?,
        stop: or_ms(&file.stop_timeout, "stop_timeout", 5000)?,
        restart: or_ms(&file.restart_delay, "restart_delay", 100)?,
    })
}

fn clock(file: &TargetFile, context: &Value) -> Result<ClockRules, Mistake> {
    let path = "clock/drift";
    let drift =
        |template: &Template| match template.render(context, path)?.parse().map(Chance::fraction) {
            Ok(drift @ ..=0.9) => Ok(drift),
            _ => Err(Mistake::new(path, "a drift is above 0% and at most 90%, such as `5%`")),
        };
    Ok(ClockRules {
        monotonic: file.clock.monotonic.unwrap_or(true),
        drift: file.clock.drift.as_ref().map(drift).transpose()?,
    })
}

fn search_path(extra: &[String], target_dir: &Path) -> Result<OsString, Mistake> {
    let wrong = |error: &dyn std::error::Error| Mistake::new("path", error.to_string());
    let mut folders: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let base = PathBuf::from(glob::Pattern::escape(&target_dir.to_string_lossy()));
    for pattern in extra {
        let matches: Vec<_> = glob::glob(&base.join(pattern).to_string_lossy())
            .map_err(|error| wrong(&error))?
            .flatten()
            .collect();
        // The last name first, which is usually the newest version.
        folders.extend(matches.into_iter().rev());
    }
    std::env::join_paths(folders).map_err(|error| wrong(&error))
}
