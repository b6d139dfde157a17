//! What procfs says about a process and its descendants. A process that is gone has none.

use std::fs;
use std::path::PathBuf;

use nix::unistd::Pid;

fn entries(pid: Pid, folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(format!("/proc/{pid}/{folder}"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// Parents come before their children.
pub fn descendants(root: Pid) -> Vec<Pid> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        for thread in entries(parent, "task") {
            let children = fs::read_to_string(thread.join("children")).unwrap_or_default();
            found.extend(children.split_whitespace().flat_map(str::parse).map(Pid::from_raw));
        }
        next += 1;
    }
    found.split_off(1)
}

/// Whether no thread can run its own code. One that is deep in the kernel stops on its way out.
pub fn is_stopped(pid: Pid) -> bool {
    entries(pid, "task").flat_map(|thread| fs::read(thread.join("stat"))).all(|stat| {
        let state = stat.iter().rposition(|byte| *byte == b')').and_then(|end| stat.get(end + 2));
        !matches!(state, Some(b'R' | b'S'))
    })
}

/// The inodes of the sockets that a process has open.
pub fn sockets(pid: Pid) -> impl Iterator<Item = u32> {
    entries(pid, "fd").filter_map(|fd| {
        let link = fs::read_link(fd).ok()?;
        link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
    })
}
