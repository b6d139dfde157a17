//! Paced operations on registers become events.
//!
//! No operation waits for the one before it. A node that hangs therefore neither slows the
//! schedule, which would hide the stall from the latencies, nor keeps anyone from noticing the
//! moment when writes work again.

// Logic.
mod answer;
mod script;

// I/O.
mod adapter;
mod direct;

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::future::{join_all, try_join_all};
use usurp_checker::event::{Function, Op, Phase};
use usurp_checker::{EndPoint, Event, Micros, Name};
use usurp_workloads::Dice;

pub use direct::MOST_CONNECTIONS;

use self::adapter::Adapter;
use self::answer::Answer;
use self::direct::Direct;
use self::script::Script;
use crate::network::Dialer;
use crate::observe::Observers;
use crate::os::Alarm;
use crate::target::{ClusterSpec, Way};
use crate::trial::Recorder;

/// Operations that were due longer ago than this fell into a stall of the host, and are not made up.
const LONGEST_LAG: Micros = Micros(1_000_000);

/// After a write, each node is asked this many more reads before the round goes on.
const READS_AFTER_A_WRITE: usize = 3;

pub struct Clients {
    count: usize,
    every: Duration,
    timeout: Duration,
    nodes: Vec<(Name, Door)>,
    recorder: Rc<Recorder>,
    script: RefCell<Script>,
    /// By function.
    news: RefCell<[News; 3]>,
}

/// The way to one node.
enum Door {
    Direct(Box<Direct>),
    Adapter(Rc<Adapter>),
}

#[derive(Default)]
struct News {
    /// When the latest operation began that worked. A read must have found a value.
    worked: Option<Micros>,
    /// What the latest one that did not work came to.
    trouble: Option<String>,
}

impl Clients {
    /// The nodes' folders must exist. Nothing is started if the cluster has no clients.
    pub async fn start(
        count: usize,
        cluster: &ClusterSpec,
        dice: Dice,
        dialer: &Dialer,
        observers: &Rc<Observers>,
        recorder: &Rc<Recorder>,
    ) -> Result<Option<Rc<Self>>> {
        let specs =
            || (cluster.iter()).filter_map(|node| Some((&node.name, node.clients.as_ref()?)));
        let Some((_, first)) = specs().next() else {
            return Ok(None);
        };
        let open = async |at, name: &Name, way: &Way| {
            let door = match way {
                Way::Requests(requests) => {
                    Door::Direct(Box::new(Direct::new((**requests).clone(), dialer.clone())))
                }
                Way::Adapter(launch) => {
                    dialer.note_command(launch);
                    let started = Adapter::start(launch, EndPoint(at), observers, recorder).await;
                    Door::Adapter(started.with_context(|| format!("the adapter of {name}"))?)
                }
            };
            anyhow::Ok((name.clone(), door))
        };
        let doors = specs().enumerate().map(|(at, (name, spec))| open(at, name, &spec.way));
        let with_cas = !matches!(&first.way, Way::Requests(requests) if requests.cas.is_none());
        let clients = Rc::new(Self {
            count,
            every: first.every,
            timeout: first.timeout,
            nodes: try_join_all(doors).await?,
            recorder: recorder.clone(),
            script: RefCell::new(Script::new(dice, with_cas)),
            news: RefCell::default(),
        });
        tokio::task::spawn_local(clients.clone().keep_pace());
        Ok(Some(clients))
    }

    /// Waits until a write that began after `since` is acknowledged, and every node has had the
    /// chance to give a stale answer to a read. An error says what is still wrong after `patience`.
    pub async fn until_served(&self, since: Micros, patience: Duration) -> Result<(), String> {
        let deadline = self.recorder.now() + patience.into();
        let mut waited = false;
        while let Some(wanting) = self.wanting(since) {
            if self.recorder.now() >= deadline {
                return Err(wanting);
            }
            self.recorder.changed_or(deadline).await;
            waited = true;
        }
        if waited {
            let turns = (READS_AFTER_A_WRITE * self.nodes.len()).div_ceil(self.count);
            tokio::time::sleep(self.every * turns as u32).await;
        }
        Ok(())
    }

    pub async fn shut_down(&self) {
        join_all(self.nodes.iter().map(async |(_, door)| {
            if let Door::Adapter(adapter) = door {
                adapter.stop().await;
            }
        }))
        .await;
    }

    fn wanting(&self, since: Micros) -> Option<String> {
        let [read, write, _] = &*self.news.borrow();
        let wants = [(write, "no write was acknowledged"), (read, "no read found a value")];
        let (news, want) = wants.into_iter().find(|(news, _)| news.worked < Some(since))?;
        let trouble = news.trouble.as_deref().unwrap_or("nothing yet");
        Some(format!("{want}; the last came to this: {trouble}"))
    }

    async fn keep_pace(self: Rc<Self>) {
        let mut alarm = Alarm::default();
        let mut nodes = (0..self.nodes.len()).cycle();
        let mut due = self.recorder.now();
        loop {
            for node in nodes.by_ref().take(self.count) {
                for next in [Script::read, Script::change] {
                    let op = next(&mut self.script.borrow_mut());
                    tokio::task::spawn_local(self.clone().perform(node, op, due));
                }
            }
            // Being behind must not keep the operations themselves from running.
            tokio::task::yield_now().await;
            let now = self.recorder.now();
            due = (due + self.every.into()).max(now - LONGEST_LAG);
            let wake = Instant::now() + (due - now).into();
            if let Err(error) = poll_fn(|cx| alarm.poll_until(cx, wake)).await {
                return self.recorder.error(format!("the clients' timer: {error}"));
            }
        }
    }

    /// The beginning is recorded before anything is sent and the end after the answer is in, so
    /// the history never makes an operation look shorter than it was.
    async fn perform(self: Rc<Self>, node: usize, mut op: Op, due: Micros) {
        let (name, door) = &self.nodes[node];
        (op.node, op.due) = (Some(name.clone()), Some(due));
        let began = self.recorder.now();
        self.recorder.record(Event::Op(op.clone()));
        let asked = async {
            match door {
                Door::Direct(direct) => direct.ask(&op).await,
                Door::Adapter(adapter) => adapter.ask(&op).await,
            }
        };
        let answer = match tokio::time::timeout(self.timeout, asked).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => {
                return self.recorder.error(format!("a client of {name}: {error:#}"));
            }
            Err(_) => Answer::Unknown("no answer in time".into()),
        };
        let (phase, trouble) = match answer {
            Answer::Done => (Phase::Ok, None),
            Answer::Found(value) => {
                op.value = value;
                (Phase::Ok, value.is_none().then(|| "the key was unwritten".into()))
            }
            Answer::Failed(why) => (Phase::Failed, Some(why)),
            Answer::Unknown(why) => (Phase::Unknown, Some(why)),
        };
        (op.phase, op.due) = (phase, None);
        self.note(op.function, began, trouble.map(|why| format!("on {name}, {why}")));
        self.script.borrow_mut().ended(&op);
        self.recorder.record(Event::Op(op));
    }

    fn note(&self, function: Function, began: Micros, trouble: Option<String>) {
        let news = &mut self.news.borrow_mut()[function as usize];
        match trouble {
            None => news.worked = news.worked.max(Some(began)),
            trouble => news.trouble = trouble,
        }
    }
}
