//! Log lines, answers to polls and acts become events.

// Logic.
mod acts;
mod ids;
mod interpreter;
mod reading;
mod reigns;
mod tally;

// I/O.
mod output;
mod poll;
mod sink;

use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::rc::Rc;

use usurp_checker::{EndPoint, EndPoints};

pub use output::{BUFFERED, Output};
pub use poll::Polls;
pub use tally::{ObserverTally, Tally};

use self::interpreter::{Interpreter, Origin};
use crate::exchange::Text;
use crate::process::NodeLog;
use crate::target::{ClusterSpec, Plan};
use crate::trial::Recorder;

/// All the eyes on one cluster.
pub struct Observers {
    recorder: Rc<Recorder>,
    interpreter: RefCell<Interpreter>,
    /// By end point.
    logs: Vec<RefCell<NodeLog>>,
    outputs: RefCell<Vec<Rc<Output>>>,
}

impl Observers {
    pub fn new(
        plan: &Plan,
        cluster: &ClusterSpec,
        folder: &Path,
        recorder: Rc<Recorder>,
    ) -> io::Result<Rc<Self>> {
        let log = |name| NodeLog::create(&folder.join(format!("{name}.log"))).map(RefCell::new);
        Ok(Rc::new(Self {
            interpreter: RefCell::new(Interpreter::new(plan, cluster)),
            logs: cluster.iter().map(|spec| log(&spec.name)).collect::<io::Result<_>>()?,
            outputs: RefCell::default(),
            recorder,
        }))
    }

    /// The last lines that an end point wrote, as the end of a sentence.
    pub fn last_words(&self, of: EndPoint) -> String {
        let (name, tail) =
            (self.recorder.cluster().name(of).clone(), self.logs[of.0].borrow().tail());
        if tail.is_empty() {
            format!("{name} wrote nothing")
        } else {
            format!("The last lines of {name}.log:{tail}")
        }
    }

    /// Call it after every change to links or processes, and before any node is unfrozen.
    pub fn note_contact(&self, frozen: EndPoints) {
        let now = self.recorder.now();
        self.interpreter.borrow_mut().reigns.note_contact(frozen, &self.recorder.cluster(), now);
    }

    pub fn tally(&self) -> Tally {
        self.interpreter.borrow().tally.clone()
    }

    fn read(&self, observer: usize, node: EndPoint, text: &Text, origin: Origin) {
        let events = self.interpreter.borrow_mut().read(
            observer,
            node,
            text,
            origin,
            &self.recorder.cluster(),
        );
        events.into_iter().for_each(|event| self.recorder.record(event));
    }
}
