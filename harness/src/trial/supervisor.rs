//! The processes of one cluster: what state each is in, and the events that say so.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::join_all;
use nix::unistd::Pid;
use usurp_checker::event::{Process, ProcessState};
use usurp_checker::{EndPoint, EndPoints, Event, Name};
use usurp_workloads::Signal;

use super::Recorder;
use crate::network::Owners;
use crate::observe::Observers;
use crate::process::{Exit, Guarded, Pipes};
use crate::target::{ClusterSpec, ProcessSpec, Times};

pub struct Supervisor {
    slots: Vec<Slot>,
    times: Times,
    recorder: Rc<Recorder>,
    observers: Rc<Observers>,
    owners: Rc<Owners>,
    /// Held while states change, so that a restart after an exit never overlaps a step.
    turn: tokio::sync::Mutex<()>,
    /// The end points that the history has as running, as a whole.
    whole: Cell<EndPoints>,
    shutting_down: Cell<bool>,
}

/// One program of a node or service, through all its restarts.
struct Slot {
    owner: EndPoint,
    name: Name,
    spec: ProcessSpec,
    /// As last recorded.
    state: Cell<ProcessState>,
    life: RefCell<Option<Life>>,
}

#[derive(Clone)]
struct Life {
    process: Rc<Guarded>,
    output: Rc<crate::observe::Output>,
}

impl Supervisor {
    pub fn new(
        cluster: &ClusterSpec,
        times: Times,
        recorder: Rc<Recorder>,
        observers: Rc<Observers>,
        owners: Rc<Owners>,
    ) -> Rc<Self> {
        let slots = cluster.iter().zip((0..).map(EndPoint)).flat_map(|(member, owner)| {
            member.processes.iter().map(move |spec| Slot {
                owner,
                name: member.name.clone(),
                spec: spec.clone(),
                state: Cell::new(ProcessState::Killed),
                life: RefCell::new(None),
            })
        });
        let (turn, whole, shutting_down) = Default::default();
        Rc::new(Self {
            slots: slots.collect(),
            times,
            recorder,
            observers,
            owners,
            turn,
            whole,
            shutting_down,
        })
    }

    fn slots_of<'a>(
        &'a self,
        nodes: EndPoints,
        part: Option<&'a str>,
    ) -> impl Iterator<Item = (usize, &'a Slot)> + Clone {
        let chosen = move |slot: &Slot| {
            nodes.contains(slot.owner)
                && part.is_none_or(|part| slot.spec.part.as_deref() == Some(part))
        };
        self.slots.iter().enumerate().filter(move |(_, slot)| chosen(slot))
    }

    fn owners_in(&self, state: ProcessState, part: Option<&str>) -> EndPoints {
        let slots = self.slots_of(EndPoints::first(EndPoints::CAPACITY), part);
        slots.filter(|(_, slot)| slot.state.get() == state).map(|(_, slot)| slot.owner).collect()
    }

    pub fn is_awake(&self, node: EndPoint, part: Option<&str>) -> bool {
        self.slots_of(node.into(), part).any(|(_, slot)| slot.state.get() == ProcessState::Running)
    }

    pub fn guards(&self, node: EndPoint) -> Vec<Pid> {
        let slots = self.slots_of(node.into(), None);
        slots.filter_map(|(_, slot)| Some(slot.life.borrow().as_ref()?.process.guard())).collect()
    }

    pub fn paused(&self, part: Option<&str>) -> EndPoints {
        self.owners_in(ProcessState::Paused, part)
    }

    /// The end points that are paused and have nothing running.
    pub fn frozen(&self) -> EndPoints {
        self.paused(None) - self.owners_in(ProcessState::Running, None)
    }

    /// Signals those of the chosen processes that it would change, and records them at one time, after `step`.
    pub async fn apply(
        self: &Rc<Self>,
        signal: Signal,
        nodes: EndPoints,
        part: Option<&str>,
        mut step: Option<Event>,
    ) {
        let _turn = self.turn.lock().await;
        let chosen = self.slots_of(nodes, part).map(|(at, _)| at);
        let alive = |at: &usize| self.slots[*at].life.borrow().is_some();
        match signal {
            Signal::Start => self.start(chosen.collect(), step).await,
            Signal::Pause | Signal::Resume => {
                let changed =
                    join_all(chosen.map(|at| self.freeze(at, signal == Signal::Pause))).await;
                // One that woke early may have exited by now, and `watch` has said so.
                let alive = changed.into_iter().flatten().filter(|(at, _)| alive(at));
                self.record(alive.collect(), step);
            }
            Signal::Kill | Signal::Terminate => {
                // What a node does on its way out belongs after the step that sent it there.
                if signal == Signal::Terminate && chosen.clone().any(|at| alive(&at)) {
                    self.recorder.record_together(step.take().into_iter().collect());
                }
                let mut ends = std::pin::pin!(join_all(
                    chosen.clone().map(|at| self.end(at, signal == Signal::Terminate))
                ));
                let ended = match tokio::time::timeout(self.times.stall, &mut ends).await {
                    Ok(ended) => ended,
                    Err(_) => {
                        // A node that is slow to go must not be counted on to elect anyone meanwhile.
                        let alive = chosen.filter(alive);
                        self.record(
                            alive.map(|at| (at, ProcessState::Stopping)).collect(),
                            step.take(),
                        );
                        ends.await
                    }
                };
                self.record(ended.into_iter().flatten().collect(), step);
            }
        }
    }

    async fn start(self: &Rc<Self>, mut chosen: Vec<usize>, step: Option<Event>) {
        chosen.retain(|at| self.slots[*at].life.borrow().is_none() && !self.shutting_down.get());
        let launched = join_all(chosen.iter().map(|at| self.launch(&self.slots[*at]))).await;
        let launched: Vec<_> = chosen
            .into_iter()
            .zip(launched)
            .filter_map(|(at, launched)| Some((at, launched?)))
            .collect();
        self.record(launched.iter().map(|(at, _)| (*at, ProcessState::Running)).collect(), step);
        // Only now, so that a node's first words come after its `running`.
        for (at, (process, pipes)) in launched {
            let slot = &self.slots[at];
            let output = self.observers.listen(slot.owner, slot.spec.part.clone(), pipes);
            let process = Rc::new(process);
            slot.life.replace(Some(Life { process: process.clone(), output }));
            tokio::task::spawn_local(self.clone().watch(at, process));
        }
    }

    async fn launch(&self, slot: &Slot) -> Option<(Guarded, Pipes)> {
        let launched = async {
            let (process, pipes) =
                Guarded::spawn(&slot.spec.launch).map_err(|error| error.to_string())?;
            self.owners.add(process.guard(), slot.owner);
            process.started().await.map(|()| (process, pipes))
        };
        launched
            .await
            .map_err(|why| self.recorder.error(format!("{} did not start: {why}", slot.name)))
            .ok()
    }

    async fn freeze(&self, at: usize, pause: bool) -> Option<(usize, ProcessState)> {
        let slot = &self.slots[at];
        let state = if pause { ProcessState::Paused } else { ProcessState::Running };
        let process = slot.life.borrow().clone().filter(|_| slot.state.get() != state)?.process;
        let done = if pause { process.pause().await } else { process.resume().await };
        done.then_some((at, state))
    }

    async fn end(&self, at: usize, gently: bool) -> Option<(usize, ProcessState)> {
        let slot = &self.slots[at];
        let Some(life) = slot.life.borrow().clone() else {
            // This calls off the restart that follows an exit on purpose.
            return (slot.state.get() == ProcessState::Exited)
                .then_some((at, ProcessState::Killed));
        };
        self.owners.note_death();
        let exit = if gently {
            life.process.terminate(self.times.stop).await
        } else {
            life.process.kill().await
        };
        if let Some(why) = exit.failure.as_ref().filter(|_| self.shutting_down.get()) {
            tracing::warn!("{}: {why}", slot.name);
        }
        // If it died just before it was asked to, that is for `watch` to report.
        exit.asked.then(|| {
            self.bury(slot);
            (at, ProcessState::Killed)
        })
    }

    fn bury(&self, slot: &Slot) {
        if let Some(life) = slot.life.take() {
            self.owners.remove(life.process.guard());
            self.observers.close(&life.output);
        }
    }

    /// Deals with a process that ends without being asked to.
    async fn watch(self: Rc<Self>, at: usize, process: Rc<Guarded>) {
        let (slot, exit) = (&self.slots[at], process.ended().await);
        drop(process);
        if exit.asked {
            return;
        }
        self.bury(slot);
        let allowed = exit
            .code
            .zip(slot.spec.exits_on_purpose.as_ref())
            .is_some_and(|(code, rule)| rule.allows(code));
        if exit.failure.is_some() || !(allowed || self.recorder.cluster().ever_led()) {
            return self.recorder.error(self.obituary(slot, &exit));
        }
        let state = if allowed { ProcessState::Exited } else { ProcessState::Crashed };
        slot.state.set(state);
        self.recorder.record(self.event(slot, slot.spec.part.clone(), Some(exit.to_string())));
        if allowed {
            tokio::time::sleep(self.times.restart).await;
            let _turn = self.turn.lock().await;
            if slot.state.get() == ProcessState::Exited {
                self.start(vec![at], None).await;
            }
        }
    }

    /// A cluster that never worked has not been tested, so this is an error and no crash.
    fn obituary(&self, slot: &Slot, exit: &Exit) -> String {
        let what = match exit {
            Exit { failure: Some(why), .. } => format!("was lost: {why}"),
            Exit { left_children: true, code: Some(0), .. } => {
                "exited at once and left a child running: the program daemonizes. Give it the option that keeps it in the foreground".to_owned()
            }
            _ => format!("ended with {exit} before the first election"),
        };
        format!("{} {what}. {}", slot.name, self.observers.last_words(slot.owner))
    }

    fn record(&self, changes: Vec<(usize, ProcessState)>, step: Option<Event>) {
        changes.iter().for_each(|(at, state)| self.slots[*at].state.set(*state));
        let nodes: EndPoints = changes.iter().map(|(at, _)| self.slots[*at].owner).collect();
        let events = nodes.iter().flat_map(|node| self.events(node, &changes));
        if !changes.is_empty() {
            self.recorder.record_together(step.into_iter().chain(events).collect());
        }
    }

    /// One event for the node where its processes agree, and otherwise one for each.
    fn events(&self, node: EndPoint, changes: &[(usize, ProcessState)]) -> Vec<Event> {
        let slots = self.slots_of(node.into(), None);
        let changed = slots.clone().filter(|(at, _)| changes.iter().any(|change| change.0 == *at));
        let Some((_, first)) = changed.clone().next() else {
            return Vec::new();
        };
        let (state, mut whole) = (first.state.get(), self.whole.get());
        let different = slots.filter(|(_, slot)| slot.state.get() != state);
        let each = |(_, slot): (usize, &Slot)| self.event(slot, slot.spec.part.clone(), None);
        // A part cannot run, in the history, inside a node that is down as a whole.
        let revives = state == ProcessState::Running && !whole.contains(node);
        if different.clone().next().is_some() && !revives {
            return changed.map(each).collect();
        }
        whole.set(node, state == ProcessState::Running);
        self.whole.set(whole);
        let mut events = vec![self.event(first, None, None)];
        events.extend(different.map(each).map(already_reported));
        events
    }

    fn event(&self, slot: &Slot, part: Option<Name>, detail: Option<String>) -> Event {
        Event::Process(Process { node: slot.name.clone(), state: slot.state.get(), part, detail })
    }

    pub async fn shut_down(&self) {
        self.shutting_down.set(true);
        join_all((0..self.slots.len()).map(|at| self.end(at, false))).await;
    }
}

/// Restating that a part is down must not count as a second crash.
fn already_reported(mut event: Event) -> Event {
    if let Event::Process(Process { state: state @ ProcessState::Crashed, .. }) = &mut event {
        *state = ProcessState::Killed;
    }
    event
}
