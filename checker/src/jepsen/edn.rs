//! `history.edn`: a map for each entry.

use std::io::BufRead;

use clojure_reader::edn::{self, Edn};

use super::Error;
use super::entry::Entry;
use super::forms::Forms;
use crate::Micros;

pub(super) fn read(
    input: impl BufRead,
    mut take: impl FnMut(u64, Entry) -> Result<(), Error>,
) -> Result<(), Error> {
    Forms::each(input, |line, text| {
        let form = edn::read_string(text).map_err(|error| {
            let line = line + error.line.map_or(0, |within| within as u64 - 1);
            Error::at(line, format!("this is not valid EDN ({:?})", error.code))
        })?;
        match entry(&form).map_err(|problem| Error::at(line, problem))? {
            Some(entry) => take(line, entry),
            None => Ok(()),
        }
    })
}

/// Nothing, if it is the nemesis's.
fn entry<'a>(form: &'a Edn<'a>) -> Result<Option<Entry<'a>>, String> {
    // A record is a map with a tag: `#jepsen.history.Op{...}`.
    let map = match form {
        Edn::Tagged(_, map) => map,
        map => map,
    };
    let Edn::Map(map) = map else {
        return Err("expected a map such as {:process 0, :type :invoke, :f :read}".into());
    };
    let field = |name: &'a str| map.get(&Edn::Key(name.into()));
    let keyword = |name| match field(name) {
        Some(Edn::Key(word)) => Ok(word.as_ref()),
        _ => Err(format!("the entry needs a keyword as its :{name}")),
    };
    let process = match field("process") {
        Some(Edn::Key(name)) if name == "nemesis" => return Ok(None),
        Some(&Edn::Int(process @ 0..)) => process.unsigned_abs(),
        _ => return Err("the entry needs a client's number or :nemesis as its :process".into()),
    };
    let nanos = match field("time") {
        Some(&Edn::Int(nanos @ 0..)) => nanos.unsigned_abs(),
        _ => 0,
    };
    Ok(Some(Entry {
        process,
        kind: keyword("type")?,
        f: keyword("f")?,
        value: field("value").unwrap_or(const { &Edn::Nil }),
        t: Micros(nanos / 1000),
    }))
}
