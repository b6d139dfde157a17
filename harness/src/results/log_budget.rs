//! Keeps a long run's logs from filling the disk.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};

use super::files;

const MIB: u64 = 256;

/// The room that a run has for the logs of its passing trials. Failed trials always keep theirs.
#[derive(Default)]
pub struct LogBudget {
    spent: AtomicU64,
}

impl LogBudget {
    /// Deletes a passing trial's logs if there is no room for them.
    /// The first time that happens, it returns a notice.
    pub fn charge(&self, trial: &Path) -> Result<Option<String>> {
        let advice = || format!("cannot trim the logs in {}", trial.display());
        let logs = files::logs(trial)?;
        let sizes = logs.iter().map(|log| log.metadata().map(|file| file.len()));
        let size: u64 = sizes.sum::<Result<_, _>>().with_context(advice)?;
        let before = self.spent.fetch_add(size, Ordering::Relaxed);
        if before + size <= MIB << 20 {
            return Ok(None);
        }
        logs.iter().try_for_each(fs::remove_file).with_context(advice)?;
        Ok((before <= MIB << 20).then(|| {
            format!("passing trials' logs reached {MIB} MiB, so those of later ones were not kept")
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_past_the_cap_are_deleted_and_histories_are_not() {
        let budget = LogBudget::default();
        let trial = |_| {
            let folder = tempfile::tempdir().unwrap();
            let file = |name| folder.path().join(name);
            for name in ["n1.log", "n2.log", "history.jsonl"] {
                fs::File::create(file(name)).unwrap().set_len(50 << 20).unwrap();
            }
            let notice = budget.charge(folder.path()).unwrap();
            assert!(file("history.jsonl").exists());
            (file("n1.log").exists(), notice.is_some())
        };
        let expected = [(true, false), (true, false), (false, true), (false, false)];
        assert_eq!([(); 4].map(trial), expected);
    }
}
