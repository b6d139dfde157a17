//! Starting, signalling and reading process trees.
//!
//! Every program is started by a [`guard`]: a small process that adopts its descendants, signals
//! them on request, and kills them when the controller goes away.

pub mod guard;
mod guarded;
mod lines;
mod log;
mod protocol;
pub mod tree;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use guarded::{Guarded, Pipes};
pub use lines::{Line, LineReader, MAX_LINE_BYTES};
pub use log::NodeLog;
pub use protocol::{Account, Exit, Launch};

/// The path of this binary, as it was at first: a rebuild during a run would change the answer.
pub fn own_path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_exe().unwrap_or_default());
    &PATH
}
