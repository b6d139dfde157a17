//! The one YAML reader, and errors that point at a line.

use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use usurp_workloads::text::{Mistake, nearest};

use super::{Source, walk};

impl Source {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if let Some(line) = walk::nested_too_deep(&self.text) {
            return Err(self.error_at(Some(line), "brackets are nested too deeply"));
        }
        walk::vet(&self.text).and_then(|()| serde_yaml::from_str(&self.text)).map_err(|error| {
            let line = error.location().map(|location| location.line());
            self.error_at(line, &with_suggestion(error.to_string()))
        })
    }

    /// The error for a mistake that was found after parsing.
    pub fn blame(&self, mistake: Mistake) -> Error {
        self.error_at(walk::line_of(&self.text, &mistake.path), &mistake.message)
    }

    fn error_at(&self, line: Option<usize>, message: &str) -> Error {
        let file = match &self.path {
            Some(path) => path.display().to_string(),
            None => format!("built-in {}.yaml", self.name),
        };
        let line = line.unwrap_or(1);
        match self.text.lines().nth(line - 1) {
            Some(text) => anyhow!("{file}:{line}: {message}{}\n{text:.160}", unseen(text)),
            None => anyhow!("{file}:{line}: {message}"),
        }
    }
}

/// The causes that cannot be seen in the quoted line.
fn unseen(line: &str) -> &'static str {
    if line.trim_start_matches(' ').starts_with('\t') {
        " (this line is indented with a tab; YAML needs spaces)"
    } else if line.contains('\u{a0}') {
        " (this line has a no-break space; type a plain one)"
    } else {
        ""
    }
}

/// serde quotes the wrong word first and the right ones after it.
fn with_suggestion(message: String) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let misspelt = message.contains("unknown field") || message.contains("unknown variant");
    match quoted.next().filter(|_| misspelt).and_then(|word| nearest(word, quoted)) {
        Some(name) => format!("{message}; did you mean `{name}`?"),
        None => message,
    }
}
