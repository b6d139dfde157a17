//! The target file, as it is written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::clients::ClientsSection;
use super::observer::Observer;
use super::params::Param;
use super::request::Request;
use super::template::Template;

/// How to start one node of a system, and how to see its term and role.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetFile {
    /// The version of this format: 1.
    pub format: Option<u32>,
    /// Names the run's folder. The default is the file's name.
    pub name: Option<String>,
    pub description: Option<String>,
    /// The size of the cluster. The default is 3.
    pub nodes: Option<usize>,
    /// Values for templates, which `--set` overrides.
    #[serde(default)]
    pub params: IndexMap<String, Param>,

    /// The node's program and arguments. No shell reads them.
    pub command: Option<Vec<Template>>,
    /// Several named programs, in place of `command`.
    #[serde(default)]
    pub processes: IndexMap<String, Process>,
    /// Runs once for each node, to its end, before the node first starts.
    pub init: Option<Vec<Template>>,
    #[serde(default)]
    pub env: IndexMap<String, Template>,
    /// Written into the node's folder once, before `init`.
    #[serde(default)]
    pub files: IndexMap<String, Template>,
    /// Whom to run as when usurp is root.
    pub user: Option<String>,
    /// Exits that are no crash. The process is started again.
    pub exits_on_purpose: Option<ExitRule>,
    /// Programs that start before the nodes, such as the store that holds a lease.
    #[serde(default)]
    pub services: IndexMap<String, Service>,
    /// Folders to search for programs after PATH. `*` matches any name.
    #[serde(default)]
    pub path: Vec<String>,
    /// Shown when a program is missing.
    pub install: Option<String>,

    #[serde(default)]
    pub ports: IndexMap<String, Route>,
    #[serde(default)]
    pub addressing: Addressing,
    /// `packet` for a system that uses UDP, or that proxies cannot contain.
    pub network: Option<NetworkKind>,

    /// What clock faults may do.
    #[serde(default)]
    pub clock: ClockSection,

    pub observe: Vec<Observer>,
    /// The system's own words for `leader`, `follower` and `candidate`.
    #[serde(default)]
    pub roles: IndexMap<String, String>,
    /// What other nodes call this one, if not by its name.
    pub id: Option<Template>,
    /// `none` if the system has no terms: usurp numbers the reigns.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = ["reported", "none"]))]
    pub terms: usurp_checker::Terms,

    /// How `--clients` reads and writes.
    pub clients: Option<ClientsSection>,

    /// What a leader needs behind it.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = ["majority", "half", "any"]))]
    pub quorum: usurp_checker::Quorum,
    /// Checks on top of the defaults.
    #[serde(default)]
    #[schemars(schema_with = "check_list")]
    pub checks: Vec<usurp_checker::Check>,
    #[serde(default)]
    #[schemars(schema_with = "check_list")]
    pub skip_checks: Vec<usurp_checker::Check>,
    /// Further elections that must recover within the bound.
    #[serde(default)]
    pub recovery_groups: Vec<String>,

    /// The longest that the cluster may be without a leader when it could have one. The default is 10s.
    pub recovery_bound: Option<Template>,
    /// How long the first election may take. The default is the bound, and at least 10s.
    pub startup_timeout: Option<Template>,
    /// Faults start at a random point of this interval. The default is one measured election.
    pub heartbeat: Option<Template>,
    /// How late usurp may wake before it records a stall. The default is 100ms.
    pub stall_threshold: Option<Template>,
    /// How long after SIGTERM comes SIGKILL. The default is 5s.
    pub stop_timeout: Option<Template>,
    /// How long after an exit on purpose comes the restart. The default is 100ms.
    pub restart_delay: Option<Template>,
    /// How many clusters one CPU carries, for the default of `--jobs`. The default is 2.
    pub jobs_per_cpu: Option<f64>,
    /// The most clusters that fit side by side, whatever `--jobs` says.
    pub max_jobs: Option<std::num::NonZeroUsize>,
}

fn check_list(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let names = usurp_checker::Check::ALL.map(usurp_checker::Check::name);
    schemars::json_schema!({ "type": "array", "items": { "enum": names } })
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClockSection {
    /// `false` spares the monotonic clock: the wall clock can then jump back, but not be skewed.
    pub monotonic: Option<bool>,
    /// Libraries to preload after libfaketime. `libc.so.6` keeps out an allocator that clashes with it.
    #[serde(default)]
    pub preload: Vec<String>,
    /// How fast or slow the system allows a clock to run, such as `5%`. The default is no limit.
    pub drift: Option<Template>,
}

/// One named program of a node.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Process {
    pub command: Vec<Template>,
    /// On top of the node's.
    #[serde(default)]
    pub env: IndexMap<String, Template>,
    /// Whether the node still counts as running without it.
    #[serde(default)]
    pub optional: bool,
    /// In place of the node's.
    pub exits_on_purpose: Option<ExitRule>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub command: Vec<Template>,
    /// Runs once, to its end, before the service first starts.
    pub init: Option<Vec<Template>>,
    #[serde(default)]
    pub env: IndexMap<String, Template>,
    #[serde(default)]
    pub files: IndexMap<String, Template>,
    /// Whom to run as when usurp is root.
    pub user: Option<String>,
    #[serde(default)]
    pub ports: IndexMap<String, Route>,
    /// Asked until it succeeds. The nodes start after that.
    pub ready: Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// Other nodes reach it through the faulty network.
    Proxied,
    /// Only for polls and clients.
    Direct,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Addressing {
    /// Everyone reaches a port at the same address.
    #[default]
    Shared,
    /// Each node gets an address of its own for each peer.
    PerLink,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkKind {
    /// TCP proxies on loopback, which work anywhere
    #[default]
    Proxy,
    /// A network namespace for each node, with real loss and UDP
    Packet,
}

impl NetworkKind {
    pub fn name(self) -> &'static str {
        ["proxy", "packet"][self as usize]
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a list of exit codes, such as [0, 1], or `true` for any code")]
pub enum ExitRule {
    /// Any exit code. Death by a signal is still a crash.
    Any(bool),
    Codes(Vec<i32>),
}

impl ExitRule {
    pub fn allows(&self, code: i32) -> bool {
        match self {
            Self::Any(allowed) => *allowed,
            Self::Codes(codes) => codes.contains(&code),
        }
    }
}
