//! Durable state, as a file of JSON lines that survives SIGKILL at any instant.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::lines;

pub struct Journal {
    folder: PathBuf,
    file: File,
    fsync: bool,
}

impl Journal {
    const NAME: &str = "journal.jsonl";

    /// Returns the journal in `folder` and the records in it.
    pub fn open<R: DeserializeOwned>(folder: &Path, fsync: bool) -> anyhow::Result<(Self, Vec<R>)> {
        let path = folder.join(Self::NAME);
        let open = || {
            fs::create_dir_all(folder)?;
            let mut options = File::options();
            let mut file = options.read(true).append(true).create(true).open(&path)?;
            let mut text = Vec::new();
            file.read_to_end(&mut text)?;
            // A kill can cut the last line short. Nobody was told of it, so it can go.
            let whole = text.iter().rposition(|&b| b == b'\n').map_or(0, |i| i + 1);
            if whole < text.len() {
                file.set_len(whole as u64)?;
            }
            let records = serde_json::Deserializer::from_slice(&text[..whole]).into_iter();
            let journal = Journal { folder: folder.to_owned(), file, fsync };
            journal.sync_folder()?;
            anyhow::Ok((journal, records.collect::<Result<_, _>>()?))
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Adds `records`, or with `rewrite` swaps them for the old ones in one step.
    pub fn save(&mut self, records: &[impl Serialize], rewrite: bool) -> anyhow::Result<()> {
        let text = lines::encode_all(records);
        let saved = if rewrite { self.replace(&text) } else { self.append(&text) };
        saved.with_context(|| format!("cannot write the journal in {}", self.folder.display()))
    }

    fn append(&mut self, text: &[u8]) -> io::Result<()> {
        self.file.write_all(text)?;
        if self.fsync && !text.is_empty() {
            self.file.sync_data()?;
        }
        Ok(())
    }

    fn replace(&mut self, text: &[u8]) -> io::Result<()> {
        let draft = self.folder.join("journal.draft");
        self.file = File::create(&draft)?;
        self.append(text)?;
        fs::rename(draft, self.folder.join(Self::NAME))?;
        self.sync_folder()
    }

    fn sync_folder(&self) -> io::Result<()> {
        if self.fsync {
            File::open(&self.folder)?.sync_all()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reopen(folder: &Path) -> (Journal, Vec<u32>) {
        Journal::open(folder, true).unwrap()
    }

    #[test]
    fn a_write_cut_short_at_any_byte_loses_only_its_own_record() {
        let folder = tempfile::tempdir().unwrap();
        for torn in ["", "3", "33", "333"] {
            fs::write(folder.path().join(Journal::NAME), format!("1\n2\n{torn}")).unwrap();
            let (mut journal, records) = reopen(folder.path());
            assert_eq!(records, [1, 2]);
            journal.save(&[4], false).unwrap();
            assert_eq!(reopen(folder.path()).1, [1, 2, 4]);
        }
    }

    #[test]
    fn records_follow_a_rewrite() {
        let folder = tempfile::tempdir().unwrap();
        let (mut journal, _) = reopen(folder.path());
        journal.save(&[1, 2], false).unwrap();
        journal.save(&[3], true).unwrap();
        journal.save(&[4], false).unwrap();
        assert_eq!(reopen(folder.path()).1, [3, 4]);
    }
}
