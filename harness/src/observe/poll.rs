//! Asking nodes, again and again. Each poll has its own task and at most one question open.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::join_all;
use tokio::sync::Notify;
use usurp_checker::{Cluster, EndPoint, EndPoints, Micros};

use super::Observers;
use super::interpreter::Origin;
use crate::exchange::{Channel, Overlong, Sent, Text};
use crate::network::Dialer;
use crate::target::{ClusterSpec, PollSpec};

pub struct Polls(Vec<Rc<Poll>>);

struct Poll {
    node: EndPoint,
    spec: PollSpec,
    /// Drop the open question, if there is one, and ask now.
    hurry: Notify,
    sent: Rc<Sent>,
    /// A question that was asked in a hurry has been answered, or has failed.
    settled: Notify,
    /// When the latest question that got an answer was asked.
    answered: Cell<Option<Micros>>,
    /// Why the latest one that got none did not.
    failure: RefCell<String>,
}

impl Polls {
    /// `awake` says whether a node, or one named process of it, could answer.
    pub fn start(
        observers: &Rc<Observers>,
        cluster: &ClusterSpec,
        dialer: &Dialer,
        awake: impl Fn(EndPoint, Option<&str>) -> bool + Clone + 'static,
    ) -> Self {
        let specs = cluster
            .iter()
            .zip((0..).map(EndPoint))
            .flat_map(|(spec, node)| spec.polls.iter().map(move |poll| (node, poll)));
        let start = |(node, spec): (EndPoint, &PollSpec)| {
            let channel = Channel::new(dialer.clone());
            let poll = Rc::new(Poll {
                node,
                spec: spec.clone(),
                hurry: Notify::new(),
                sent: channel.sent.clone(),
                settled: Notify::new(),
                answered: Cell::new(None),
                failure: RefCell::new("it has not been asked".to_owned()),
            });
            let process = observers.interpreter.borrow().readings[spec.readings[0]].process.clone();
            let awake = awake.clone();
            tokio::task::spawn_local(
                poll.clone()
                    .run(observers.clone(), channel, move || awake(node, process.as_deref())),
            );
            poll
        };
        Self(specs.map(start).collect())
    }

    /// A polled node that has neither given a role nor answered since it started, and the reason.
    pub fn unheard(&self, cluster: &Cluster) -> Option<(EndPoint, String)> {
        let is_unheard = |node| {
            let belief = cluster.belief(node, None);
            let mut own = self.0.iter().filter(|poll| poll.node == node);
            belief.role.is_none() && own.all(|poll| poll.answered.get() < Some(belief.at))
        };
        let mut polls = self.0.iter();
        let poll =
            polls.find(|poll| cluster.running().contains(poll.node) && is_unheard(poll.node))?;
        Some((poll.node, poll.failure.borrow().clone()))
    }

    /// Puts fresh questions to `nodes`, does `meanwhile` once those have left, and waits for the answers.
    pub async fn ask_around<T>(&self, nodes: EndPoints, meanwhile: impl Future<Output = T>) -> T {
        let polls = || self.0.iter().filter(|poll| nodes.contains(poll.node));
        let settled = join_all(polls().map(|poll| poll.settled.notified()));
        let left = polls().map(async |poll| {
            poll.hurry.notify_one();
            tokio::select! { () = poll.sent.next() => {}, () = poll.settled.notified() => {} }
        });
        join_all(left).await;
        let done = meanwhile.await;
        settled.await;
        done
    }
}

impl Poll {
    async fn run(
        self: Rc<Self>,
        observers: Rc<Observers>,
        mut channel: Channel,
        awake: impl Fn() -> bool,
    ) {
        loop {
            let routine = async {
                tokio::time::sleep(self.spec.every).await;
                if awake() {
                    self.ask(&observers, &mut channel).await;
                }
            };
            let hurried = tokio::select! { biased; () = self.hurry.notified() => true, () = routine => false };
            if hurried {
                self.ask(&observers, &mut channel).await;
                self.settled.notify_waiters();
            }
        }
    }

    async fn ask(&self, observers: &Observers, channel: &mut Channel) {
        let since = observers.recorder.now();
        match channel.call(&self.spec.call).await {
            Ok(reply) => {
                self.answered.set(Some(since));
                observers.catch_up(self.node);
                let text = Text::new(&reply.text);
                self.spec
                    .readings
                    .iter()
                    .for_each(|at| observers.read(*at, self.node, &text, Origin::Poll { since }));
            }
            Err(error) if error.is::<Overlong>() => {
                observers.recorder.error(format!("a poll was lost: {error}"))
            }
            Err(error) => {
                self.failure.replace(format!("{error:#}"));
                for at in &self.spec.readings {
                    observers.interpreter.borrow_mut().tally.observers[*at].failure =
                        Some(self.failure.borrow().clone());
                }
            }
        }
    }
}
