//! One short trial, for finding out whether a target works.

use std::fs::File;
use std::io::BufReader;

use anyhow::{Context, Result};
use usurp_checker::Record;
use usurp_checker::history::Records;

use super::ClusterOptions;
use crate::input::Source;
use crate::results::HISTORY;
use crate::target::Plan;
use crate::trial::{self, Outcome};

const WORKLOAD: &str = "
order: listed
scenarios:
  - name: pause the leader
    steps: [pause: leader, await: recovery]
  - name: isolate the leader
    needs: [links]
    steps: [isolate: leader, await: recovery]
";

pub struct Examination {
    pub plan: Plan,
    pub outcome: Outcome,
    pub history: Vec<Record>,
}

/// Leaves no files behind.
pub fn examine(options: &ClusterOptions) -> Result<Examination> {
    let workload = Source { name: "doctor".to_owned(), path: None, text: WORKLOAD.to_owned() };
    let mut setup = options.setup(&workload, 0, None)?;
    let folder = tempfile::Builder::new()
        .prefix("usurp-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    setup.plan.unpack_into(folder.path())?;
    crate::os::raise_open_file_limit()?;
    let path = folder.path().join("trial");
    let interrupt = async {
        match super::jobs::interrupts() {
            Ok(interrupt) => interrupt.await,
            Err(_) => std::future::pending().await,
        }
    };
    let outcome = trial::run(&setup, 1, &path, interrupt, &|| ())?;
    let records = Records::new(BufReader::new(File::open(path.join(HISTORY))?));
    let history =
        records.map(|record| record.map(|(_, record)| record)).collect::<Result<_, _>>()?;
    Ok(Examination { plan: setup.plan, outcome, history })
}
