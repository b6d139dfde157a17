//! How a target says to read, write and compare-and-set a register.

use std::time::Duration;

use minijinja::{Value, context};
use schemars::JsonSchema;
use serde::Deserialize;
use usurp_checker::event::{Function, Op};
use usurp_workloads::text::Mistake;

use super::cluster::Writer;
use super::plan::duration;
use super::request::{Pattern, Request};
use super::template::Template;
use crate::exchange::{Call, Via};
use crate::process::Launch;

/// What `--clients` does: `read`, `write` and perhaps `cas`, or else an `adapter`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientsSection {
    /// How often each client sends a read and a change. The default is 20ms.
    pub every: Option<Template>,
    pub read: Option<Read>,
    pub write: Option<Change>,
    pub cas: Option<Change>,
    /// A program for each node, which takes operations and answers them as JSON lines.
    pub adapter: Option<Vec<Template>>,
    /// How long an operation may take before its outcome is unknown. The default is 1s.
    pub timeout: Option<Template>,
}

/// An answer that fits none of these, or more than one, leaves the outcome unknown.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// Its templates can use `key`.
    pub request: Request,
    /// A JSON pointer to the value.
    pub json: Option<String>,
    /// In place of `json`: its group `value` is the value.
    pub pattern: Option<Pattern>,
    /// Whether the value's digits come in base64.
    #[serde(default)]
    pub base64: bool,
    /// Matches an answer which says that the key has no value.
    pub unwritten: Pattern,
    /// Matches a refusal.
    pub failed: Option<Pattern>,
}

/// An answer that fits neither of these, or both, leaves the outcome unknown.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// Its templates can use `key` and `value`, and for `cas` also `expect`.
    pub request: Request,
    /// Matches an answer which says that it took effect.
    pub ok: Pattern,
    /// Matches an answer which says that it had no effect and never will.
    pub failed: Option<Pattern>,
}

/// How clients use one node.
#[derive(Clone)]
pub struct ClientSpec {
    pub every: Duration,
    pub timeout: Duration,
    pub way: Way,
}

#[derive(Clone)]
pub enum Way {
    Requests(Box<Requests>),
    Adapter(Launch),
}

#[derive(Clone)]
pub struct Requests {
    pub read: Read,
    pub write: Change,
    pub cas: Option<Change>,
    context: Value,
    /// By function, where the request is a command: all of it but the arguments is settled once.
    launches: [Option<Launch>; 3],
}

impl ClientsSection {
    pub(super) fn spec(&self, writer: &Writer) -> Result<ClientSpec, Mistake> {
        let way = match (&self.adapter, &self.read, &self.write, &self.cas) {
            (Some(command), None, None, None) => {
                Way::Adapter(writer.launch(command, "clients/adapter")?)
            }
            (None, Some(read), Some(write), cas) => {
                read.check()?;
                let mut requests = Requests {
                    read: read.clone(),
                    write: write.clone(),
                    cas: cas.clone(),
                    context: writer.context.clone(),
                    launches: Default::default(),
                };
                requests.rehearse(writer)?;
                Way::Requests(Box::new(requests))
            }
            _ => {
                let forms =
                    "clients need either `read`, `write` and perhaps `cas`, or an `adapter`";
                return Err(Mistake::new("clients", forms));
            }
        };
        let time = |template, path, default| {
            let given = duration(template, &writer.context, path)?;
            Ok(given.unwrap_or(Duration::from_millis(default)))
        };
        let every = time(&self.every, "clients/every", 20)?;
        if every < Duration::from_millis(1) {
            return Err(Mistake::new("clients/every", "this must be at least 1ms"));
        }
        Ok(ClientSpec { every, timeout: time(&self.timeout, "clients/timeout", 1000)?, way })
    }
}

impl Read {
    fn check(&self) -> Result<(), Mistake> {
        let finds_value = match (&self.json, &self.pattern) {
            (Some(pointer), None) => pointer.starts_with('/'),
            (None, Some(pattern)) => pattern.0.capture_names().any(|name| name == Some("value")),
            _ => false,
        };
        let forms = r"a read needs either `json`, a pointer such as `/value`, or a `pattern` with a group such as `(?<value>\d+)`";
        finds_value.then_some(()).ok_or_else(|| Mistake::new("clients/read", forms))
    }
}

impl Requests {
    /// `op` is of a function that the target has.
    pub fn call(&self, op: &Op) -> Result<Call, Mistake> {
        let (request, path) = self.request(op.function);
        let request = request.ok_or_else(|| Mistake::new(path, "there is no such request"))?;
        let context = self.context(op.function, &op.key, op.value, op.expect);
        request.render(&context, path, |command, path| {
            let launch = self.launches[op.function as usize].clone();
            let arguments = Template::render_all(command, &context, path)?;
            Ok(Launch {
                arguments: arguments.into_iter().skip(1).collect(),
                ..launch.expect("the rehearsal settled every command")
            })
        })
    }

    fn request(&self, function: Function) -> (Option<&Request>, &'static str) {
        match function {
            Function::Read => (Some(&self.read.request), "clients/read/request"),
            Function::Write => (Some(&self.write.request), "clients/write/request"),
            Function::Cas => (self.cas.as_ref().map(|cas| &cas.request), "clients/cas/request"),
        }
    }

    fn context(
        &self,
        function: Function,
        key: &str,
        value: Option<i64>,
        expect: Option<i64>,
    ) -> Value {
        let node = self.context.clone();
        match function {
            Function::Read => context! { key, ..node },
            Function::Write => context! { key, value, ..node },
            Function::Cas => context! { key, value, expect, ..node },
        }
    }

    fn rehearse(&mut self, writer: &Writer) -> Result<(), Mistake> {
        for function in [Function::Read, Function::Write, Function::Cas] {
            let (Some(request), path) = self.request(function) else {
                continue;
            };
            if request.timeout.is_some() {
                let place = format!("{path}/timeout");
                return Err(Mistake::new(place, "set `timeout` once, right under `clients`"));
            }
            let mut writer = writer.clone();
            writer.context = self.context(function, "k1", Some(2), Some(1));
            if let Via::Command(launch) = writer.call(request, path)?.via {
                self.launches[function as usize] = Some(launch);
            }
        }
        Ok(())
    }
}
