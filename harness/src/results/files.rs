//! Making, writing and reading the files under `results/`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FORMAT;

const LARGEST_JSON: u64 = 64 << 20;
const LONGEST_NAME: usize = 60;

/// Makes a folder named for the time and `names`, never one that exists, and points `latest` at it.
pub fn new_folder(results: &Path, names: &[&str]) -> Result<PathBuf> {
    let advice = || {
        let results = results.display();
        format!("cannot make a folder in {results}; choose another place with --results")
    };
    fs::create_dir_all(results).with_context(advice)?;
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let names = Vec::from_iter(names.iter().map(|name| portable(name)));
    let stem = format!("{}-{}", time.replace([':', '-'], ""), names.join("-"));
    let mut name = stem.clone();
    for attempt in 2.. {
        match fs::create_dir(results.join(&name)) {
            Err(e) if e.kind() == io::ErrorKind::AlreadyExists => {
                name = format!("{stem}-{attempt}")
            }
            made => {
                made.with_context(advice)?;
                break;
            }
        }
    }
    if let Err(error) = point_latest(results, &name) {
        tracing::warn!("{}/latest was not moved: {error}", results.display());
    }
    Ok(results.join(name))
}

/// Keeps the characters that every file system, artifact store and histogram tag accepts.
pub fn portable(name: &str) -> String {
    let keep = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let safe = name.chars().map(|c| if keep(c) { c } else { '_' });
    safe.take(LONGEST_NAME).collect()
}

fn point_latest(results: &Path, name: &str) -> Result<()> {
    let latest = results.join("latest");
    if latest.exists() && !latest.is_symlink() {
        bail!("it is not a link");
    }
    let draft = results.join(format!(".latest-{name}"));
    std::os::unix::fs::symlink(name, &draft)?;
    Ok(fs::rename(draft, latest)?)
}

/// Writes the whole file or leaves it as it was.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    fs::write(&draft, contents)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Reads a JSON file that has a `format`.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let read = || {
        let mut bytes = Vec::new();
        let size = File::open(path)?.take(LARGEST_JSON).read_to_end(&mut bytes)?;
        ensure!((size as u64) < LARGEST_JSON, "it is larger than 64 MiB");
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let Header { format } = serde_json::from_str(&text)?;
        ensure!(
            format == FORMAT,
            "it has format {format}, and this release of usurp reads format {FORMAT}"
        );
        Ok(serde_json::from_str(&text)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The lines of a file that need not be UTF-8.
pub fn lines(path: &Path) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>> + use<>> {
    Ok(BufReader::new(File::open(path)?).split(b'\n'))
}

/// The logs of a trial's nodes and services, in order of name.
pub fn logs(trial: &Path) -> Result<Vec<PathBuf>> {
    let list = || fs::read_dir(trial)?.map(|entry| Ok(entry?.path())).collect();
    let listed: io::Result<Vec<_>> = list();
    let mut logs = listed.with_context(|| format!("cannot list {}", trial.display()))?;
    logs.retain(|path| path.extension().is_some_and(|e| e == "log") && path.is_file());
    logs.sort();
    Ok(logs)
}

/// Copies folders and plain files. A node's data may also hold sockets, and links that root must not follow.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, to) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy_tree(&entry.path(), &to)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), to)?;
        }
    }
    Ok(())
}
