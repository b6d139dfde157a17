//! One node's libfaketime.
//!
//! The library counts a rate from its own start, so changing the rate without a jump takes knowing
//! that instant. Its first process puts the instant in shared memory, for all that are told the
//! name, and removes the memory when it exits. Here that process is an idle anchor, which no fault
//! can kill, so restarts keep the node's time and leave nothing behind.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process::Account;

const LIBRARY_VARIABLE: &str = "USURP_LIBFAKETIME";
const LIBRARY_FOLDERS: [&str; 4] = ["/usr/local/lib", "/usr/lib/*", "/usr/lib64", "/usr/lib"];
/// A shell may leave without running the library's clean-up, so `timeout` goes first.
const ANCHOR: [&str; 5] =
    ["timeout", "0", "sh", "-c", r#"echo "$(date +%s%N) $FAKETIME_SHARED"; read _"#];

pub fn find_library() -> Result<PathBuf> {
    let installed = LIBRARY_FOLDERS
        .iter()
        .flat_map(|folder| glob::glob(&format!("{folder}/faketime/libfaketimeMT.so.1")))
        .flatten()
        .flatten();
    let found = match std::env::var_os(LIBRARY_VARIABLE) {
        Some(path) => fs::canonicalize(path).ok(),
        None => installed.into_iter().next(),
    };
    found.with_context(|| {
        format!(
            "libfaketime was not found; run `apt-get install libfaketime`, or set {LIBRARY_VARIABLE} to the path of libfaketimeMT.so.1"
        )
    })
}

pub struct FakeClock {
    library: PathBuf,
    /// In memory, because the library reads the file at every look at the clock.
    folder: TempDir,
    anchor: Option<Child>,
    /// The library's name for the anchor's shared memory.
    shared: String,
    started: SystemTime,
}

impl FakeClock {
    pub fn new(library: &Path, account: Option<Account>) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("usurp-clock-")
            .permissions(Permissions::from_mode(0o755))
            .tempdir_in("/dev/shm")?;
        let mut clock = Self {
            library: library.to_owned(),
            folder,
            anchor: None,
            shared: String::new(),
            started: SystemTime::UNIX_EPOCH,
        };
        // A clock that stands still shows when it started.
        clock.set(0.0, 0.0)?;
        let line = clock
            .start_anchor(account)
            .context("cannot run `timeout` and `sh` under libfaketime")?;
        let parsed = line
            .trim()
            .split_once(' ')
            .and_then(|(time, shared)| Some((time.parse().ok()?, shared)));
        let (nanoseconds, shared) = parsed
            .with_context(|| format!("{} does not load as libfaketime", library.display()))?;
        clock.started += Duration::from_nanos(nanoseconds);
        clock.shared = shared.to_owned();
        clock.set(0.0, 1.0)?;
        Ok(clock)
    }

    fn start_anchor(&mut self, account: Option<Account>) -> io::Result<String> {
        let mut command = Command::new(ANCHOR[0]);
        command
            .args(&ANCHOR[1..])
            .env_remove("FAKETIME_SHARED")
            .env("LD_PRELOAD", &self.library)
            .env("FAKETIME_TIMESTAMP_FILE", self.file())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        if let Some(account) = account {
            command.uid(account.uid).gid(account.gid);
        }
        let stdout = self.anchor.insert(command.spawn()?).stdout.take();
        let line = stdout.and_then(|stdout| BufReader::new(stdout).lines().next());
        line.unwrap_or(Ok(String::new()))
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("time")
    }

    /// Makes an environment that of a process on this clock.
    pub fn attach(&self, env: &mut BTreeMap<String, String>, monotonic: bool, preload: &[String]) {
        let others = env.remove("LD_PRELOAD").or(std::env::var("LD_PRELOAD").ok());
        let preload = format!(
            "{} {} {}",
            others.unwrap_or_default(),
            self.library.display(),
            preload.join(" ")
        );
        let file = self.file();
        let variables = [
            ("LD_PRELOAD", preload.trim()),
            ("FAKETIME_TIMESTAMP_FILE", &file.to_string_lossy()),
            ("FAKETIME_SHARED", &self.shared),
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", if monotonic { "0" } else { "1" }),
            // With the other choice, a JVM's timed waits hang or spin.
            ("FAKETIME_FORCE_MONOTONIC_FIX", if monotonic { "1" } else { "0" }),
            // Faking files' times takes a lock that a killed process would never give back.
            ("NO_FAKE_STAT", "1"),
        ];
        env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }

    /// True seconds since it started.
    pub fn age(&self) -> Result<f64> {
        let age = self.started.elapsed().context("the host's own clock was set back")?;
        Ok(age.as_secs_f64())
    }

    pub fn set(&self, offset: f64, rate: f64) -> io::Result<()> {
        // The library reads numbers in the node's locale, which may have no decimal point.
        let text = format!("{:+.0}e-9 x{:.0}e-9\n", offset * 1e9, rate * 1e9);
        let draft = self.folder.path().join("draft");
        fs::write(&draft, text)?;
        fs::set_permissions(&draft, Permissions::from_mode(0o644))?;
        fs::rename(draft, self.file())
    }
}

impl Drop for FakeClock {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. So does the controller's death.
        let _ = self.anchor.as_mut().map(Child::wait);
    }
}
