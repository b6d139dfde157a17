//! A plan with its templates filled in: exactly what one trial starts and asks.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use minijinja::{Value, context};
use nix::unistd::{Uid, User};
use usurp_checker::{EndPoint, Name};
use usurp_workloads::text::Mistake;

use super::clients::ClientSpec;
use super::file::{ExitRule, Service};
use super::plan::{Plan, duration};
use super::request::Request;
use super::template::{Address, Template};
use crate::exchange::Call;
use crate::network::AddressBook;
use crate::os::Namespace;
use crate::process::{Account, Launch};

/// Where one trial's cluster lives.
pub struct Site<'a> {
    pub addresses: &'a AddressBook,
    /// Holds each end point's folder.
    pub data: &'a Path,
}

impl Site<'_> {
    pub fn sink_in(data: &Path) -> PathBuf {
        data.join("acts.fifo")
    }
}

/// By end point.
pub type ClusterSpec = Vec<EndPointSpec>;

pub struct EndPointSpec {
    pub name: Name,
    pub dir: PathBuf,
    pub account: Option<Account>,
    pub files: Vec<(PathBuf, String)>,
    pub init: Option<Launch>,
    pub processes: Vec<ProcessSpec>,
    pub id: Option<String>,
    pub polls: Vec<PollSpec>,
    pub ready: Option<Call>,
    pub clients: Option<ClientSpec>,
}

#[derive(Clone)]
pub struct ProcessSpec {
    pub part: Option<Name>,
    pub launch: Launch,
    pub exits_on_purpose: Option<ExitRule>,
}

#[derive(Clone)]
pub struct PollSpec {
    pub call: Call,
    pub every: Duration,
    /// The observers, by position, that read its answers.
    pub readings: Vec<usize>,
}

impl Plan {
    pub fn cluster(&self, site: &Site) -> Result<ClusterSpec, Mistake> {
        let nodes = (0..self.nodes).map(|at| self.node(EndPoint(at), site));
        let services = self
            .file
            .services
            .values()
            .zip(self.nodes..)
            .map(|(service, at)| self.service(service, EndPoint(at), site));
        nodes.chain(services).collect()
    }

    /// Whether any process runs as another user, who may not be able to reach the results folder.
    pub fn changes_user(&self) -> bool {
        Uid::effective().is_root()
            && (self.file.user.is_some() || self.file.services.values().any(|it| it.user.is_some()))
    }

    /// Renders everything once with made-up addresses, to find mistakes before any trial does.
    pub fn rehearse(&self) -> Result<ClusterSpec, Mistake> {
        let anywhere = SocketAddr::from(([127, 0, 0, 1], 1));
        let addresses = AddressBook::new(&self.members, |_, _| anywhere);
        self.cluster(&Site { addresses: &addresses, data: Path::new("/data") })
    }

    fn node(&self, at: EndPoint, site: &Site) -> Result<EndPointSpec, Mistake> {
        let file = &self.file;
        let writer = Writer::new(self, at, site, String::new(), &file.user, &file.env)?;
        let mut spec = writer.spec(&file.files, &file.init)?;
        spec.id = file.id.as_ref().map(|id| id.render(&writer.context, "id")).transpose()?;
        if let Some(command) = &file.command {
            let launch = writer.launch(command, "command")?;
            spec.processes.push(ProcessSpec {
                part: None,
                launch,
                exits_on_purpose: file.exits_on_purpose.clone(),
            });
        }
        for (name, process) in &file.processes {
            let mut launch =
                writer.launch(&process.command, &format!("processes/{name}/command"))?;
            launch.env.extend(render_map(
                &process.env,
                &writer.context,
                &format!("processes/{name}/env"),
            )?);
            let exits_on_purpose =
                process.exits_on_purpose.clone().or(file.exits_on_purpose.clone());
            spec.processes.push(ProcessSpec { part: Some(name.into()), launch, exits_on_purpose });
        }
        for (index, reading) in self.readings.iter().enumerate() {
            let Some(request) = &reading.poll else {
                continue;
            };
            let asks_the_same = |poll: &&mut PollSpec| {
                let other = &self.readings[poll.readings[0]];
                (&other.poll, &other.every, &other.process)
                    == (&reading.poll, &reading.every, &reading.process)
            };
            if let Some(poll) = spec.polls.iter_mut().find(asks_the_same) {
                poll.readings.push(index);
                continue;
            }
            let every =
                duration(&reading.every, &writer.context, &format!("observe/{index}/every"))?;
            let call = writer.call(request, &format!("observe/{index}/poll"))?;
            spec.polls.push(PollSpec {
                call,
                every: every.unwrap_or(Duration::from_millis(20)),
                readings: vec![index],
            });
        }
        let clients = file.clients.as_ref().filter(|_| self.clients > 0);
        spec.clients = clients.map(|it| it.spec(&writer)).transpose()?;
        Ok(spec)
    }

    fn service(
        &self,
        service: &Service,
        at: EndPoint,
        site: &Site,
    ) -> Result<EndPointSpec, Mistake> {
        let prefix = format!("services/{}/", self.members[at.0].name);
        let writer = Writer::new(self, at, site, prefix.clone(), &service.user, &service.env)?;
        let launch = writer.launch(&service.command, &format!("{prefix}command"))?;
        Ok(EndPointSpec {
            processes: vec![ProcessSpec { part: None, launch, exits_on_purpose: None }],
            ready: Some(writer.call(&service.ready, &format!("{prefix}ready"))?),
            ..writer.spec(&service.files, &service.init)?
        })
    }

    /// What the templates of end point `me` can name.
    fn context(&self, me: EndPoint, site: &Site) -> Value {
        let view = |at: usize| {
            let member = &self.members[at];
            let ports = |address: &dyn Fn(usize) -> SocketAddr| -> Value {
                member
                    .ports
                    .keys()
                    .zip(0..)
                    .map(|(name, port)| (name.as_str(), Value::from_object(Address(address(port)))))
                    .collect()
            };
            context! {
                name => member.name,
                index => at + 1,
                dir => site.data.join(&member.name).to_string_lossy(),
                listen => ports(&|port| site.addresses.listen(EndPoint(at), port)),
                dial => ports(&|port| site.addresses.dial(me, EndPoint(at), port)),
            }
        };
        let services =
            (self.nodes..self.members.len()).map(|at| (self.members[at].name.as_str(), view(at)));
        context! {
            node => view(me.0),
            nodes => (0..self.nodes).map(view).collect::<Value>(),
            node_count => self.nodes,
            peers => (0..self.nodes).filter(|at| *at != me.0).map(view).collect::<Value>(),
            services => services.collect::<Value>(),
            params => self.params,
            target_dir => self.target_dir.to_string_lossy(),
            usurp => crate::process::own_path().to_string_lossy(),
            sink => Site::sink_in(site.data).to_string_lossy(),
        }
    }
}

/// Renders what nodes and services have in common.
#[derive(Clone)]
pub(super) struct Writer<'a> {
    plan: &'a Plan,
    name: Name,
    /// Where this end point's keys are in the file.
    prefix: String,
    pub context: Value,
    data: &'a Path,
    account: Option<Account>,
    namespace: Option<Namespace>,
    env: BTreeMap<String, String>,
}

impl<'a> Writer<'a> {
    fn new(
        plan: &'a Plan,
        at: EndPoint,
        site: &Site<'a>,
        prefix: String,
        user: &Option<String>,
        env: &IndexMap<String, Template>,
    ) -> Result<Self, Mistake> {
        let context = plan.context(at, site);
        let mut rendered =
            BTreeMap::from([("PATH".to_owned(), plan.search_path.to_string_lossy().into_owned())]);
        rendered.extend(render_map(env, &context, &format!("{prefix}env"))?);
        let account =
            user.as_ref().filter(|_| Uid::effective().is_root()).map(|name| match User::from_name(
                name,
            ) {
                Ok(Some(user)) => Ok(Account { uid: user.uid.as_raw(), gid: user.gid.as_raw() }),
                _ => Err(Mistake::new(
                    format!("{prefix}user"),
                    format!("this machine has no user `{name}`{}", plan.install_hint()),
                )),
            });
        let name = plan.members[at.0].name.clone();
        Ok(Self {
            plan,
            name,
            prefix,
            context,
            data: site.data,
            account: account.transpose()?,
            namespace: site.addresses.namespaces.get(at.0).cloned(),
            env: rendered,
        })
    }

    fn spec(
        &self,
        files: &IndexMap<String, Template>,
        init: &Option<Vec<Template>>,
    ) -> Result<EndPointSpec, Mistake> {
        let (dir, path) = (self.data.join(&self.name), format!("{}files", self.prefix));
        let inside = |name: &&String| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        if let Some(name) = files.keys().find(|name| !inside(name)) {
            return Err(Mistake::new(
                path,
                format!("`{name}` must be a path inside the node's folder"),
            ));
        }
        Ok(EndPointSpec {
            name: self.name.clone(),
            account: self.account,
            files: render_map(files, &self.context, &path)?
                .into_iter()
                .map(|(name, text)| (dir.join(name), text))
                .collect(),
            init: init
                .as_ref()
                .map(|init| self.launch(init, &format!("{}init", self.prefix)))
                .transpose()?,
            processes: Vec::new(),
            id: None,
            polls: Vec::new(),
            ready: None,
            clients: None,
            dir,
        })
    }

    pub fn call(&self, request: &Request, path: &str) -> Result<Call, Mistake> {
        request.render(&self.context, path, |command, path| self.launch(command, path))
    }

    pub fn launch(&self, command: &[Template], path: &str) -> Result<Launch, Mistake> {
        let mut arguments = Template::render_all(command, &self.context, path)?.into_iter();
        let program =
            arguments.next().ok_or_else(|| Mistake::new(path, "a command needs a program"))?;
        Ok(Launch {
            program: self.find(&program).ok_or_else(|| {
                let message = format!(
                    "cannot find an executable program `{program}`{}",
                    self.plan.install_hint()
                );
                Mistake::new(format!("{path}/0"), message)
            })?,
            arguments: arguments.collect(),
            env: self.env.clone(),
            input: None,
            dir: self.data.join(&self.name),
            account: self.account,
            namespace: self.namespace.clone(),
        })
    }

    /// Nodes run in their own folders, so a relative path has to be settled here.
    fn find(&self, program: &str) -> Option<PathBuf> {
        if Path::new(program).starts_with(self.data) {
            return Some(program.into());
        }
        let from = |dir: &Path| which::which_in(program, self.env.get("PATH"), dir).ok();
        from(&self.plan.target_dir).or_else(|| from(&std::env::current_dir().ok()?))
    }
}

impl Plan {
    pub fn install_hint(&self) -> String {
        self.file
            .install
            .as_ref()
            .map(|how| format!(". To install: {}", how.trim()))
            .unwrap_or_default()
    }
}

fn render_map(
    map: &IndexMap<String, Template>,
    context: &Value,
    path: &str,
) -> Result<Vec<(String, String)>, Mistake> {
    map.iter()
        .map(|(key, value)| Ok((key.clone(), value.render(context, &format!("{path}/{key}"))?)))
        .collect()
}
