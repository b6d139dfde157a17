//! The system under test: from a YAML file to the commands that start one cluster.

mod clients;
mod cluster;
mod file;
mod observer;
mod params;
mod plan;
mod request;
mod template;

pub use clients::{Change, ClientSpec, Read, Requests, Way};
pub use cluster::{ClusterSpec, EndPointSpec, PollSpec, ProcessSpec, Site};
pub use file::{Addressing, ExitRule, NetworkKind, Route, TargetFile};
pub use observer::{Field, Observer, Reading, Stream};
pub use plan::{ClockRules, MAX_NODES, Member, Overrides, Plan, Times};
pub use request::Pattern;
