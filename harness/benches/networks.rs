//! What the packet network costs: `cargo bench -p usurp --bench networks`. It needs /dev/net/tun.

use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use usurp::input::TARGETS;
use usurp::network::packet::{PacketNetwork, keeper};
use usurp::target::{Overrides, Plan};

const SET_UPS: usize = 200;
const RUN: &str = "--workload pause --trials 20 --rounds 50 --jobs 10 --seed 1 --json";

fn main() -> Result<ExitCode> {
    // The network starts this very program as its keeper.
    if std::env::args().nth(1).as_deref() == Some(keeper::ARGUMENT) {
        return Ok(usurp::cli::main());
    }
    let plan = Plan::new(TARGETS.open("raft")?, &Overrides::default())?;
    let mut times = (0..SET_UPS).map(|_| set_up(&plan)).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!(
        "setting up {} nodes, {SET_UPS} times: median {:.1?}, slowest {:.1?}",
        plan.nodes,
        times[SET_UPS / 2],
        times[SET_UPS - 1]
    );

    // Side by side, so that whatever else the machine does weighs on both.
    let results = tempfile::tempdir()?;
    let start = |network| {
        Command::new(env!("CARGO_BIN_EXE_usurp"))
            .args(RUN.split(' '))
            .args(["--network", network, "--results"])
            .arg(results.path().join(network))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
    };
    let (proxy, packet) = (start("proxy")?, start("packet")?);
    let (proxy, packet) = (median("proxy", proxy)?, median("packet", packet)?);
    println!("packet against proxy: {:+.1}%", (packet / proxy - 1.0) * 100.0);
    Ok(ExitCode::SUCCESS)
}

fn set_up(plan: &Plan) -> Result<Duration> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let began = Instant::now();
        let _network = PacketNetwork::new(&plan.members, None, drop)?;
        Ok(began.elapsed())
    })
}

fn median(network: &str, run: Child) -> Result<f64> {
    let output = run.wait_with_output()?;
    ensure!(
        output.status.success(),
        "the run on the {network} network ended with {}",
        output.status
    );
    let recovery = &serde_json::from_slice::<Value>(&output.stdout)?["recovery"];
    let median = recovery["p50_ms"].as_f64().context("there was no recovery")?;
    println!("recovery from a pause, {network}: median {median:.1} ms of {}", recovery["count"]);
    Ok(median)
}
