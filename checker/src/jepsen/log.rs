//! The text log: process, type, function and value, behind a logger's prefix or on their own.

use std::io::{BufRead, Read};

use clojure_reader::edn::{self, Edn};

use super::entry::Entry;
use super::{Error, LONGEST_ENTRY};
use crate::Micros;

/// The names under which Jepsen's releases have logged operations.
const LOGGERS: [&str; 2] = ["jepsen.util", "jepsen.print"];

/// An error may follow the value, and is not parsed. This much is more than any value needs.
const LONGEST_VALUE: usize = 1000;

pub(super) fn read(
    mut input: impl BufRead,
    mut take: impl FnMut(u64, Entry) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    for line in 1.. {
        bytes.clear();
        let mut limited = input.by_ref().take(LONGEST_ENTRY as u64 + 1);
        match limited.read_until(b'\n', &mut bytes)? {
            0 => break,
            1..=LONGEST_ENTRY => {}
            _ => {
                return Err(Error::at(line, format!("longer than {LONGEST_ENTRY} bytes")));
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let Some((process, rest)) = operation(&text) else {
            continue;
        };
        let malformed = || Error::at(line, "expected an entry such as `2 :invoke :cas [3 0]`");
        let (kind, rest) = keyword(rest).ok_or_else(malformed)?;
        let (f, rest) = keyword(rest).ok_or_else(malformed)?;
        let value = match kind {
            "fail" | "info" => Edn::Nil,
            _ => {
                let rest = &rest[..rest.floor_char_boundary(LONGEST_VALUE)];
                edn::read(rest).map_err(|_| malformed())?.0
            }
        };
        let entry = Entry { process, kind, f, value: &value, t: Micros(0) };
        take(line, entry)?;
    }
    Ok(())
}

/// The process and what follows it, unless the line is the nemesis's or about something else.
fn operation(text: &str) -> Option<(u64, &str)> {
    let (first, rest) = word(text);
    if let Ok(process) = first.parse()
        && keyword(rest).is_some()
    {
        return Some((process, rest));
    }
    let (_, message) = LOGGERS.iter().find_map(|it| text.split_once(it))?;
    let (process, rest) = word(message.trim_start_matches([' ', '\t', '-', ':']));
    Some((process.parse().ok()?, rest))
}

fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

fn keyword(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = word(text);
    Some((word.strip_prefix(':')?, rest))
}
