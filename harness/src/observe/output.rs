//! A process's two streams: every line goes to its node's log, and to the observers of logs.

use std::io;
use std::rc::Rc;

use usurp_checker::{EndPoint, Micros, Name};

use super::Observers;
use super::interpreter::Origin;
use crate::exchange::Text;
use crate::process::{Line, LineReader, MAX_LINE_BYTES, Pipes};
use crate::target::Stream;

/// The least that C's and most other runtimes' buffers hold before they flush.
const BLOCK_BYTES: usize = 4096;

pub const BUFFERED: &str = "output is buffered. Programs hold back standard output when it is a pipe: flush after each \
                            line, set PYTHONUNBUFFERED=1 under `env`, or start the command with `stdbuf -oL`";

pub struct Output {
    node: EndPoint,
    part: Option<Name>,
    streams: [Reader; 2],
}

struct Reader {
    stream: Stream,
    lines: LineReader,
    /// The observers that read it.
    observers: Vec<usize>,
}

impl Observers {
    /// Reads a process's output from now until [`close`](Self::close).
    pub fn listen(self: &Rc<Self>, node: EndPoint, part: Option<Name>, pipes: Pipes) -> Rc<Output> {
        let is_node = self.recorder.cluster().nodes().contains(node);
        let streams = [(Stream::Stdout, pipes.stdout), (Stream::Stderr, pipes.stderr)].map(
            |(stream, pipe)| {
                let readings = &self.interpreter.borrow().readings;
                let observers = (0..readings.len())
                    .filter(|at| is_node && readings[*at].reads_log(stream, part.as_deref()));
                Reader { stream, lines: LineReader::new(pipe), observers: observers.collect() }
            },
        );
        let output = Rc::new(Output { node, part, streams });
        self.outputs.borrow_mut().push(output.clone());
        for stream in 0..2 {
            tokio::task::spawn_local(self.clone().follow(output.clone(), stream));
        }
        output
    }

    async fn follow(self: Rc<Self>, output: Rc<Output>, stream: usize) {
        let reader = &output.streams[stream];
        loop {
            let mut now = None;
            let read = reader.lines.next(|line| self.line(&output, reader, line, &mut now)).await;
            if reader.stream == Stream::Stdout && reader.lines.stopped_at_multiple_of(BLOCK_BYTES) {
                self.interpreter.borrow_mut().tally.stdout_in_blocks = true;
            }
            let more = matches!(read, Ok(true));
            self.flush(output.node, read.map(drop));
            if !more {
                return;
            }
            // A flood would otherwise keep the proxies and the other nodes waiting.
            tokio::task::yield_now().await;
        }
    }

    /// Reads all that a node has written so far, so that what is recorded next comes after it.
    pub fn catch_up(&self, node: EndPoint) {
        for output in self.outputs.borrow().iter().filter(|output| output.node == node) {
            for reader in &output.streams {
                let mut now = None;
                self.flush(
                    node,
                    reader.lines.drain(|line| self.line(output, reader, line, &mut now)),
                );
            }
        }
    }

    /// Reads all that the processes which outlive the trial have written.
    pub fn read_to_end(&self) {
        self.outputs.borrow().iter().for_each(|output| self.read_last(output));
    }

    /// What a process still has in its buffer now is never seen.
    fn read_last(&self, output: &Output) {
        self.catch_up(output.node);
        let mut observed = output.streams.iter().filter(|it| !it.observers.is_empty());
        if observed.any(|reader| reader.lines.stopped_at_multiple_of(BLOCK_BYTES)) {
            let name = self.recorder.cluster().name(output.node).clone();
            self.recorder.error(format!("an observation of {name} may have been lost: {BUFFERED}"));
        }
    }

    /// Reads a dead process's output to its end.
    pub fn close(&self, output: &Rc<Output>) {
        self.read_last(output);
        for reader in &output.streams {
            // Death may have cut it anywhere, even in a number, so it counts only as a whole JSON object.
            let bytes = reader.lines.take_unfinished();
            if Text::new(&String::from_utf8_lossy(&bytes)).json().is_some() {
                self.line(output, reader, Line { bytes: &bytes, whole: true }, &mut None);
            } else {
                self.log(output.node, output.part.as_deref(), &bytes);
            }
        }
        self.flush(output.node, Ok(()));
        self.outputs.borrow_mut().retain(|other| !Rc::ptr_eq(other, output));
        if self.outputs.borrow().iter().all(|other| other.node != output.node) {
            self.interpreter.borrow_mut().forget(output.node);
        }
    }

    /// Adds text to an end point's log without observing it.
    pub fn log(&self, node: EndPoint, part: Option<&str>, text: &[u8]) {
        let now = self.recorder.now();
        for line in text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            self.logs[node.0].borrow_mut().push(now, part, line);
        }
        self.flush(node, Ok(()));
    }

    /// `now` is shared by the lines of one read.
    fn line(&self, output: &Output, reader: &Reader, line: Line, now: &mut Option<Micros>) {
        let now = *now.get_or_insert_with(|| self.recorder.now());
        self.logs[output.node.0].borrow_mut().push(now, output.part.as_deref(), line.bytes);
        match reader.stream {
            Stream::Stdout => self.interpreter.borrow_mut().tally.stdout_lines += 1,
            Stream::Stderr => self.interpreter.borrow_mut().tally.stderr_lines += 1,
        }
        if reader.observers.is_empty() {
            return;
        }
        if !line.whole {
            let name = self.recorder.cluster().name(output.node).clone();
            let limit = MAX_LINE_BYTES >> 20;
            return self.recorder.error(format!("{name} wrote a line of over {limit} MiB, in which an observation may have been lost"));
        }
        let text = String::from_utf8_lossy(line.bytes);
        let (text, origin) =
            (Text::new(&text), Origin::Log { written_after: self.recorder.last_sure_read(now) });
        reader
            .observers
            .iter()
            .for_each(|observer| self.read(*observer, output.node, &text, origin));
    }

    fn flush(&self, node: EndPoint, read: io::Result<()>) {
        if let Err(error) = read.and(self.logs[node.0].borrow_mut().flush()) {
            let name = self.recorder.cluster().name(node).clone();
            self.recorder.error(format!("cannot keep the log of {name}: {error}"));
        }
    }
}
