//! Finding connections between end points that do not pass the proxies.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use nix::unistd::Pid;
use usurp_checker::EndPoint;

use super::{owners, sockets};

/// The inodes at the two ends of each open connection on this machine.
type Pairs = Arc<Vec<(u32, u32)>>;

/// Reading the table costs milliseconds, so trials share one reading of it.
fn pairs(max_age: Duration) -> io::Result<Pairs> {
    static LATEST: Mutex<Option<(Instant, Pairs)>> = Mutex::new(None);
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pairs)) = latest.as_ref().filter(|(read, _)| read.elapsed() < max_age) {
        return Ok(pairs.clone());
    }
    let table: HashMap<_, _> =
        sockets::established()?.into_iter().map(|it| ((it.local, it.remote), it.inode)).collect();
    let once_each = table.iter().filter(|((local, remote), _)| local > remote);
    let pairs = once_each
        .filter_map(|(&(local, remote), &inode)| Some((inode, *table.get(&(remote, local))?)));
    Ok(latest.insert((Instant::now(), Arc::new(pairs.collect()))).1.clone())
}

/// Two end points that have a connection open between them, whatever its ports. It blocks.
pub fn find(
    guards: &[(Pid, EndPoint)],
    max_age: Duration,
) -> io::Result<Option<(EndPoint, EndPoint)>> {
    let owner = owners::by_inode(guards);
    let ends = |(a, b): &(u32, u32)| Some((*owner.get(a)?, *owner.get(b)?));
    Ok(pairs(max_age)?.iter().filter_map(ends).find(|(a, b)| a != b))
}
