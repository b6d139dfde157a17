//! Reads the register histories that Jepsen writes, as EDN or as its text log.

mod edn;
mod entry;
mod forms;
mod log;

use std::io::{self, BufRead};

use crate::linearizable::Linearizability;
use crate::{Check, Judgement, Micros};
use entry::{Entry, Processes};

/// The longest EDN map or log line, in bytes.
const LONGEST_ENTRY: usize = 1 << 20;

const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Edn,
    Log,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("line {line}: {problem}")]
    Malformed { line: u64, problem: String },
    #[error("this looks like Jepsen's output, but it holds no client's operations")]
    NoOperations,
}

impl Error {
    fn at(line: u64, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self::Malformed { line, problem }
    }
}

impl Format {
    /// Tells from the first few kilobytes of a file whether Jepsen wrote it.
    pub fn of(head: &[u8]) -> Option<Self> {
        let head = head.strip_prefix(BOM).unwrap_or(head).trim_ascii_start();
        let mentions = |word: &[u8]| head.windows(word.len()).any(|it| it == word);
        match head {
            [b'{', rest @ ..] => rest.trim_ascii_start().starts_with(b":").then_some(Self::Edn),
            [b'[' | b'(', rest @ ..] if b"{#;".contains(rest.trim_ascii_start().first()?) => {
                Some(Self::Edn)
            }
            [b';' | b'#', ..] => Some(Self::Edn),
            _ => (mentions(b"jepsen.") || mentions(b":invoke")).then_some(Self::Log),
        }
    }
}

/// Judges the history by the `linearizable` check alone.
pub fn judge(format: Format, mut input: impl BufRead) -> Result<Judgement, Error> {
    if input.fill_buf()?.starts_with(BOM) {
        input.consume(BOM.len());
    }
    let mut processes = Processes::default();
    let mut check = Linearizability::default();
    let mut length = None::<Micros>;
    let take = |line, entry: Entry| {
        let op = processes.op(&entry).map_err(|it| Error::at(line, it))?;
        check.push(line, entry.t, &op);
        length = length.max(Some(entry.t));
        Ok(())
    };
    match format {
        Format::Edn => edn::read(input, take)?,
        Format::Log => log::read(input, take)?,
    }
    let length = length.ok_or(Error::NoOperations)?;
    let conclusion = check.finish();
    Ok(Judgement {
        evidence: [(Check::Linearizable, conclusion.evidence)].into(),
        violations: conclusion.violations,
        inconclusive_reasons: conclusion.inconclusive_reason.into_iter().collect(),
        length,
        ..Judgement::default()
    })
}
