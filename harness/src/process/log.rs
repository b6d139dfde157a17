//! One node's log file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use usurp_checker::Micros;

const MAX_BYTES: u64 = 16 << 20;
/// What is kept when the limit is reached: the end, where a failure will be.
const KEPT_BYTES: u64 = 4 << 20;

pub struct NodeLog {
    file: File,
    length: u64,
    pending: Vec<u8>,
    /// The formatted time of the latest line, since a flood has thousands with the same one.
    stamp: (Micros, String),
}

impl NodeLog {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create_new(true).open(path)?;
        Ok(Self { file, length: 0, pending: Vec::new(), stamp: (Micros(0), stamp(Micros(0))) })
    }

    /// Nothing is written until [`flush`](Self::flush).
    pub fn push(&mut self, t: Micros, part: Option<&str>, line: &[u8]) {
        if self.stamp.0 != t {
            self.stamp = (t, stamp(t));
        }
        self.pending.extend_from_slice(self.stamp.1.as_bytes());
        if let Some(part) = part {
            self.pending.extend_from_slice(format!("[{part}] ").as_bytes());
        }
        self.pending.extend_from_slice(line);
        self.pending.push(b'\n');
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let pending = std::mem::take(&mut self.pending);
        if self.length + pending.len() as u64 > MAX_BYTES {
            let kept = self.last_lines(KEPT_BYTES)?;
            self.file.set_len(0)?;
            self.length = 0;
            self.append(
                format!(
                    "{}[usurp dropped earlier lines to keep this log under 16 MiB]\n",
                    stamp(Micros(0))
                )
                .as_bytes(),
            )?;
            self.append(&kept)?;
        }
        self.append(&pending)
    }

    /// The last few lines without their times, indented, for an error message.
    pub fn tail(&self) -> String {
        let bytes = self.last_lines(16 << 10).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> =
            text.lines().filter_map(|line| Some(line.trim_start().split_once(' ')?.1)).collect();
        lines[lines.len().saturating_sub(12)..]
            .iter()
            .map(|line| format!("\n    {line:.300}"))
            .collect()
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    fn last_lines(&self, limit: u64) -> io::Result<Vec<u8>> {
        let from = self.length.saturating_sub(limit);
        let mut bytes = vec![0; (self.length - from) as usize];
        self.file.read_exact_at(&mut bytes, from)?;
        let first_whole =
            memchr::memchr(b'\n', &bytes).filter(|_| from > 0).map_or(0, |end| end + 1);
        Ok(bytes.split_off(first_whole))
    }
}

fn stamp(t: Micros) -> String {
    format!("{:>10} ", t.0)
}
