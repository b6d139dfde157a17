//! Standard output.

use std::io::{self, Write};

use anyhow::{Context, Result};

use crate::results::files;

/// For text whose loss changes nothing.
pub fn print(text: &str) {
    if let Err(error) = write(text) {
        tracing::warn!("{error:#}");
    }
}

/// Prints `value` and nothing else under `--json`, and `text` otherwise.
pub fn print_result(
    json: bool,
    value: &impl serde::Serialize,
    text: impl FnOnce() -> String,
) -> Result<()> {
    write(&if json { files::json(value)? } else { text() })
}

/// A reader that has gone away, as `head` does, is no error. A full disk is.
fn write(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
