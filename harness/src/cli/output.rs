//! Standard output.

use std::io::{self, Write};

use crate::results::files;

/// A reader that has gone away, as `head` does, must not change the exit status.
pub fn print(text: &str) {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            tracing::warn!("cannot write to standard output: {error}");
        }
        _ => {}
    }
}

/// Prints `value` and nothing else under `--json`, and `text` otherwise.
pub fn print_result(
    json: bool,
    value: &impl serde::Serialize,
    text: impl FnOnce() -> String,
) -> anyhow::Result<()> {
    print(&if json { files::json(value)? } else { text() });
    Ok(())
}
