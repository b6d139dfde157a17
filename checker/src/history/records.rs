//! Splits a history into numbered lines, as editors and killed runs leave it.

use std::io::{BufRead, Read};

use serde::de::IgnoredAny;

use super::{ReadError, parse};
use crate::Record;

/// The longest line that is read.
pub const MAX_LINE_BYTES: usize = 1 << 20;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The records of a history with their line numbers, counted from 1.
///
/// It passes over blank lines, unknown event types and a last line that was cut short, and it
/// stops after the first error.
#[derive(Debug)]
pub struct Records<R> {
    reader: R,
    buffer: Vec<u8>,
    line: u64,
    failed: bool,
}

impl<R: BufRead> Records<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, buffer: Vec::new(), line: 0, failed: false }
    }

    fn read(&mut self) -> Result<Option<(u64, Record)>, ReadError> {
        while self.advance()? {
            let line = self.line;
            let reason = match parse::record(self.text()) {
                Ok(Some(record)) => return Ok(Some((line, record))),
                Ok(None) => continue,
                Err(reason) => reason,
            };
            if !is_cut_short(self.text()) || self.advance()? {
                return Err(ReadError::NotAnEvent { line, reason });
            }
        }
        Ok(None)
    }

    /// Moves to the next line that is not blank, if there is one.
    fn advance(&mut self) -> Result<bool, ReadError> {
        loop {
            self.buffer.clear();
            self.line += 1;
            let line = self.line;
            let mut limited = self.reader.by_ref().take(MAX_LINE_BYTES as u64 + 1);
            match limited.read_until(b'\n', &mut self.buffer) {
                Err(error) => return Err(ReadError::Io { line, error }),
                Ok(0) => return Ok(false),
                Ok(length) if length > MAX_LINE_BYTES => return Err(ReadError::TooLong { line }),
                Ok(_) if self.text().is_empty() => {}
                Ok(_) => return Ok(true),
            }
        }
    }

    fn text(&self) -> &[u8] {
        self.buffer.strip_prefix(BOM).unwrap_or(&self.buffer).trim_ascii_end()
    }
}

impl<R: BufRead> Iterator for Records<R> {
    type Item = Result<(u64, Record), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let next = self.read();
        self.failed = next.is_err();
        next.transpose()
    }
}

/// Whether `text` is the beginning of a JSON object, and sound as far as it goes.
fn is_cut_short(text: &[u8]) -> bool {
    let runs_out =
        |text: &[u8]| serde_json::from_slice::<IgnoredAny>(text).is_err_and(|error| error.is_eof());
    // serde_json calls a number that stops at its sign, point or exponent invalid, not unfinished.
    text.trim_ascii_start().starts_with(b"{")
        && (runs_out(text) || runs_out(&[text, b"0"].concat()))
}
