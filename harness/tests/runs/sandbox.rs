//! A folder to run usurp in, and what a run left there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("usurp test é ").tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.path().join(name), contents).unwrap();
        self
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_usurp"));
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.path())
            .env_remove("RUST_LOG");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.ran(self.command(arguments).output().unwrap())
    }

    pub fn ran(&self, output: Output) -> Ran {
        let latest = self.path().join("results/latest");
        Ran {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            folder: latest.canonicalize().unwrap_or(latest),
        }
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub folder: PathBuf,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "`{text}` is not in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Exit status 1, with this check among the broken ones.
    #[track_caller]
    pub fn breaks(self, check: &str) -> Self {
        let ran = self.exits(1);
        assert_eq!(ran.summary()["checks"][check]["result"], "failed", "{}", ran.stdout);
        ran
    }

    pub fn summary(&self) -> Value {
        serde_json::from_slice(&fs::read(self.folder.join("summary.json")).unwrap()).unwrap()
    }

    pub fn trial(&self, number: u64) -> PathBuf {
        self.folder.join(format!("trials/{number:03}"))
    }

    pub fn history(&self, trial: u64) -> Vec<Value> {
        let text = fs::read_to_string(self.trial(trial).join("history.jsonl")).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The events of one type in the first trial.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.history(1).into_iter().filter(|event| event["type"] == kind).collect()
    }
}

/// A workload of one scenario, played once. `steps` is the inside of a YAML list.
pub fn script(steps: &str) -> String {
    format!("order: listed\nscenarios:\n- name: script\n  steps: [{steps}]\n")
}

/// A target whose nodes run `body` in a shell. `keys` is the rest of the file.
pub fn shell_target(body: &str, keys: &str) -> String {
    format!("command: [sh, -c, {}]\n{keys}\n", Value::from(body))
}
