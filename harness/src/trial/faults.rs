//! Carrying out one action of a workload, and recording what really happened.

use usurp_checker::{Check, EndPoints, Event, Terms};
use usurp_workloads::{Action, Change, ClockChange, CutMode, Direction, Link, LinkTable, Signal};

use super::Trial;
use crate::clock::REFUSAL;

impl Trial<'_> {
    pub(super) async fn carry_out(&self, Action { text, nodes, change }: Action) {
        let step = Event::Step {
            text,
            nodes: nodes.iter().map(|node| self.spec[node.0].name.clone()).collect(),
        };
        match change {
            Change::Links(links) => {
                self.question_deposed().await;
                self.set_links(links, Some(step));
            }
            Change::Clock(change) => self.set_clocks(nodes, change, step),
            Change::Reset(links) => {
                self.network.reset(&links);
                // It changes no link, yet it is a fault, and so begins a new quiet spell.
                self.set_links(self.network.links(), Some(step));
            }
            Change::Signal { signal: Signal::Resume, part } => {
                self.resume(nodes, part.as_deref(), step).await
            }
            Change::Signal { signal, part } => {
                self.supervisor.apply(signal, nodes, part.as_deref(), Some(step)).await
            }
        }
        self.observers.note_contact(self.supervisor.frozen());
    }

    fn set_links(&self, links: LinkTable, step: Option<Event>) {
        let pairs = |wanted: fn(&Link) -> bool| {
            let chosen = links.iter().filter(|(.., link)| wanted(link));
            chosen
                .map(|(from, to, _)| [from, to].map(|end| self.spec[end.0].name.clone()))
                .collect::<Vec<_>>()
        };
        let (cut, degraded) = (pairs(|link| link.cut.is_some()), pairs(Link::is_degraded));
        self.network.set_links(links);
        self.recorder
            .record_together(step.into_iter().chain([Event::Network { cut, degraded }]).collect());
        self.observers.note_contact(self.supervisor.frozen());
    }

    fn set_clocks(&self, nodes: EndPoints, change: ClockChange, step: Event) {
        let Some(clocks) = &self.clocks else {
            unreachable!("a workload that has such a step gets clocks");
        };
        let mut events = vec![step];
        for node in nodes.iter() {
            let name = self.spec[node.0].name.clone();
            match clocks.change(node, change, &self.supervisor.guards(node)) {
                Ok(off) => events.extend(off.map(|off| Event::Clock { node: name, off })),
                Err(why) => return self.recorder.error(format!("{REFUSAL} on {name}: {why:#}")),
            }
        }
        if events.len() > 1 {
            self.recorder.record_together(events);
        }
    }

    fn judges_overlap(&self) -> bool {
        self.setup.plan.checks.contains(&Check::ExclusiveLeadership)
    }

    /// Nodes that last said that they lead an election that has a newer leader.
    fn deposed(&self) -> EndPoints {
        let (cluster, groups) = (self.recorder.cluster(), self.setup.plan.stage().groups);
        let elections = || groups.iter().map(|group| Some(group.as_str())).chain([None]);
        let is_deposed = |node, group| {
            let claims = cluster.belief(node, group).role.is_some_and(|role| role == "leader");
            claims && cluster.newest_leader(group).is_some_and(|reign| reign.node != node)
        };
        cluster
            .nodes()
            .iter()
            .filter(|node| elections().any(|group| is_deposed(*node, group)))
            .collect()
    }

    /// A repair would let an old leader hear of its successor before anyone had asked it.
    async fn question_deposed(&self) {
        if self.judges_overlap() {
            let running = self.recorder.cluster().running();
            self.polls.ask_around(self.deposed() & running, async {}).await;
        }
    }

    /// A fresh poll waits at each node, so that the first thing it does on waking is evidence.
    async fn resume(&self, nodes: EndPoints, part: Option<&str>, step: Event) {
        let waking = self.supervisor.paused(part) & nodes;
        let plan = &self.setup.plan;
        // Without terms an answer proves nothing, unless the node has had no way to win again.
        let prove = self.judges_overlap() && plan.file.terms == Terms::None && plan.has_links();
        let before = self.network.links();
        let mut held = before.clone();
        if prove {
            for link in
                Direction::Both.links(waking & self.deposed(), EndPoints::first(self.spec.len()))
            {
                held[link].cut.get_or_insert(CutMode::Hold);
            }
        }
        let holds = held != before;
        if holds {
            self.set_links(held, None);
        }
        let wake = async {
            self.observers.note_contact(self.supervisor.frozen() - waking);
            self.supervisor.apply(Signal::Resume, nodes, part, Some(step)).await;
        };
        match self.judges_overlap() {
            true => self.polls.ask_around(waking, wake).await,
            false => wake.await,
        }
        if holds {
            self.set_links(before, None);
        }
    }
}
