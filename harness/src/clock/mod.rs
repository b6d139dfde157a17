//! Clock faults. Each node runs under libfaketime, which reads the node's time from a file.

mod faketime;
mod program;
mod setting;

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use nix::unistd::Pid;
use usurp_checker::EndPoint;
use usurp_workloads::ClockChange;

use self::faketime::FakeClock;
use self::setting::Setting;
use crate::target::{ClockRules, EndPointSpec, Plan};

pub const REFUSAL: &str = "clock faults cannot take effect";

/// Fails where it is plain, before anything starts, that they could not.
pub fn check_possible(plan: &Plan) -> Result<()> {
    let mut cluster = plan.rehearse().map_err(|mistake| plan.source.blame(mistake))?;
    Clocks::install(plan, &mut cluster[..1])?;
    let mut programs = cluster[0].processes.iter().map(|it| &it.launch.program);
    programs.try_for_each(|path| program::check_file(path, path))
}

/// The clocks of one cluster's nodes. It must outlive their processes.
pub struct Clocks {
    rules: ClockRules,
    nodes: Vec<(FakeClock, RefCell<Setting>)>,
}

impl Clocks {
    /// Gives each node a clock that is right, and has its processes started on it.
    pub fn install(plan: &Plan, nodes: &mut [EndPointSpec]) -> Result<Self> {
        let library = faketime::find_library()?;
        let install = |node: &mut EndPointSpec| install(&library, plan, node);
        let nodes = nodes.iter_mut().map(install).collect::<Result<_>>()?;
        Ok(Self { rules: plan.clock, nodes })
    }

    /// `guards` are those of the node's processes. Returns whether the clock is off now, if it was changed.
    pub fn change(
        &self,
        node: EndPoint,
        change: ClockChange,
        guards: &[Pid],
    ) -> Result<Option<bool>> {
        let (clock, setting) =
            self.nodes.get(node.0).context("only nodes have a clock to set, not services")?;
        let mut setting = setting.borrow_mut();
        if change == ClockChange::Sync && !setting.is_off() {
            return Ok(None);
        }
        guards.iter().try_for_each(|guard| program::check_tree(*guard))?;
        setting.change(change, self.rules, clock.age()?);
        clock.set(setting.offset, setting.rate)?;
        Ok(Some(setting.is_off()))
    }
}

fn install(
    library: &Path,
    plan: &Plan,
    node: &mut EndPointSpec,
) -> Result<(FakeClock, RefCell<Setting>)> {
    let clock = FakeClock::new(library, node.account)?;
    for process in &mut node.processes {
        let env = &mut process.launch.env;
        ensure!(
            !env.contains_key("FAKETIME") && std::env::var_os("FAKETIME").is_none(),
            "the variable FAKETIME would override them; unset it"
        );
        clock.attach(env, plan.clock.monotonic, &plan.file.clock.preload);
    }
    Ok((clock, RefCell::default()))
}
