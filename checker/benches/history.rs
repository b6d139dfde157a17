//! Judging a long history, against only parsing it: `cargo bench -p usurp-checker --bench history`.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use nix::time::ClockId;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use usurp_checker::event::ProcessState;
use usurp_checker::history::judge;
use usurp_checker::{Event, Name, Verdict};

const EVENTS: u64 = 10_000_000;
const REPEATS: usize = 3;

/// The fastest typed parse that serde derives: one pass, no buffering, no allocation for a status.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only the cost of filling the fields matters")]
struct Flat {
    r#type: Name,
    t: u64,
    since: Option<u64>,
    node: Option<Name>,
    term: Option<u64>,
    role: Option<Name>,
    leader: Option<Name>,
    r#for: Option<Name>,
    state: Option<ProcessState>,
    name: Option<Name>,
    cut: Option<Vec<[Name; 2]>>,
    degraded: Option<Vec<[Name; 2]>>,
}

/// Five nodes whose leader is cut off again and again, with `polls` of each node between faults.
fn write_history(path: &Path, polls: u64) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let checks = r#""one-leader-per-term","bounded-recovery","stable-leadership","no-crash",
        "exclusive-leadership","terms-never-fall","one-vote-per-term""#
        .replace('\n', "");
    let start = r#""format":1,"nodes":["n0","n1","n2","n3","n4"],"recovery_bound_us":2000000"#;
    writeln!(file, r#"{{"type":"start","t":0,{start},"checks":[{checks}]}}"#)?;
    let mut write =
        |kind: &str, t: u64, fields: &str| writeln!(file, r#"{{"type":"{kind}","t":{t}{fields}}}"#);
    for node in 0..5 {
        write("process", 0, &format!(r#","node":"n{node}","state":"running""#))?;
    }
    let mut t = 0;
    for term in 1..=EVENTS / (14 + 5 * polls) {
        let (old, new) = ((term + 4) % 5, term % 5);
        let status = |node| {
            let role = if node == new { "leader" } else { "follower" };
            format!(r#","node":"n{node}","term":{term},"role":"{role}","leader":"n{new}""#)
        };
        let others = (0..5).filter(|&node| node != old);
        let cut: Vec<_> =
            others.clone().map(|to| format!(r#"["n{old}","n{to}"],["n{to}","n{old}"]"#)).collect();
        let mut round = vec![
            ("fault", r#","name":"isolate-leader""#.to_owned()),
            ("network", format!(r#","cut":[{}],"degraded":[]"#, cut.join(","))),
            ("status", format!(r#","node":"n{new}","term":{term},"role":"candidate""#)),
        ];
        round
            .extend((0..5).map(|node| {
                ("vote", format!(r#","node":"n{node}","term":{term},"for":"n{new}""#))
            }));
        round.extend(others.map(|node| ("status", status(node))));
        round.push(("network", r#","cut":[],"degraded":[]"#.to_owned()));
        round.push(("status", status(old)));
        for (kind, fields) in round {
            t += 1000;
            write(kind, t, &fields)?;
        }
        for poll in 0..5 * polls {
            t += 1000;
            write("status", t, &format!(r#","since":{}{}"#, t - 300, status(poll % 5)))?;
        }
    }
    write("end", t, "")?;
    file.flush()
}

fn open(path: &Path) -> BufReader<File> {
    BufReader::new(File::open(path).unwrap())
}

fn parse<T: DeserializeOwned>(path: &Path) {
    let (mut reader, mut line) = (open(path), String::new());
    while reader.read_line(&mut line).unwrap() > 0 {
        black_box(serde_json::from_str::<T>(&line).unwrap());
        line.clear();
    }
}

fn check(path: &Path) {
    assert_eq!(judge(open(path)).unwrap().1.verdict(), Verdict::Valid);
}

fn cpu_seconds() -> f64 {
    Duration::from(ClockId::CLOCK_PROCESS_CPUTIME_ID.now().unwrap()).as_secs_f64()
}

/// Not from `getrusage`, which would count the Cargo that this process was forked from.
fn peak_mib() -> io::Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kib = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    Ok(kib.unwrap().parse::<u64>().unwrap() / 1024)
}

fn main() -> io::Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    println!("{EVENTS} events; least CPU time of {REPEATS} runs");
    // The smaller need of memory goes first, because only the peak can be read.
    for (name, polls) in [("polled, 1,014 events a term", 200), ("logged, 14 events a term", 0)] {
        write_history(file.path(), polls)?;
        let mut best = [f64::INFINITY; 3];
        for _ in 0..REPEATS {
            for (best, work) in best.iter_mut().zip([check, parse::<Flat>, parse::<Event>]) {
                let before = cpu_seconds();
                work(file.path());
                *best = best.min(cpu_seconds() - before);
            }
        }
        let [judged, flat, tagged] = best;
        println!("{name}: judged in {judged:.2} s and {} MiB", peak_mib()?);
        println!("  {:.2}x parsing into a flat struct ({flat:.2} s)", judged / flat);
        println!("  {:.2}x parsing into a tagged enum ({tagged:.2} s)", judged / tagged);
    }
    Ok(())
}
