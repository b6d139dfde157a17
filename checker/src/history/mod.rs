//! Histories as files: one JSON object a line.

mod parse;
mod records;
mod write;

use std::io::{self, BufRead};

pub use records::{MAX_LINE_BYTES, Records};

use crate::event::Start;
use crate::{Checker, Event, Judgement, Malformed, jepsen};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read line {line}: {error}")]
    Io { line: u64, error: io::Error },
    #[error(
        "line {line} is longer than the limit of {MAX_LINE_BYTES} bytes; a history has one event a line"
    )]
    TooLong { line: u64 },
    #[error("line {line} is not an event: {reason}")]
    NotAnEvent { line: u64, reason: String },
    #[error("line {line}: {error}")]
    Malformed { line: u64, error: Malformed },
    #[error("the history is empty; it must begin with a `start` event")]
    Empty,
    #[error("line {line}: a history must begin with a `start` event")]
    NoStart { line: u64 },
    #[error(transparent)]
    Jepsen(#[from] jepsen::Error),
}

/// Reads a whole history and judges it. One that Jepsen wrote gets an empty `Start`.
pub fn judge(mut reader: impl BufRead) -> Result<(Start, Judgement), ReadError> {
    let head = reader.fill_buf();
    if let Some(format) =
        jepsen::Format::of(head.map_err(|error| ReadError::Io { line: 1, error })?)
    {
        return Ok((Start::default(), jepsen::judge(format, reader)?));
    }
    let at = |line| move |error| ReadError::Malformed { line, error };
    let mut records = Records::new(reader);
    let (line, first) = records.next().ok_or(ReadError::Empty)??;
    let Event::Start(start) = first.event else {
        return Err(ReadError::NoStart { line });
    };
    let mut checker = Checker::new(&start).map_err(at(line))?;
    for record in records {
        let (line, record) = record?;
        checker.push(line, &record).map_err(at(line))?;
    }
    Ok((*start, checker.finish()))
}
