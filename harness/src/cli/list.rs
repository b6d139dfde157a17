//! `usurp list`

use anyhow::Result;
use usurp_workloads::Workload;

use crate::input::{TARGETS, WORKLOADS};
use crate::target::TargetFile;

pub fn run() -> Result<()> {
    let mut text = "Targets (--target), with their parameters (--set):\n".to_owned();
    for name in TARGETS.names() {
        let target: TargetFile = TARGETS.open(name)?.parse()?;
        text += &format!("\n  {name:<18} {}\n", target.description.unwrap_or_default());
        for (name, param) in &target.params {
            let param = param.described();
            let setting = format!(
                "{name}={}",
                param.default.map(|value| value.to_string()).unwrap_or_default()
            );
            text +=
                format!("      {setting:<30} {}", param.description.unwrap_or_default()).trim_end();
            text += "\n";
            for choices in param.choices.chunks(4) {
                let choices: Vec<String> = choices.iter().map(ToString::to_string).collect();
                text += &format!("      {:<30}   {}\n", "", choices.join("  "));
            }
        }
    }
    text += "\nWorkloads (--workload):\n\n";
    for name in WORKLOADS.names() {
        let workload: Workload = WORKLOADS.open(name)?.parse()?;
        text += &format!("  {name:<18} {}\n", workload.description.unwrap_or_default());
    }
    super::print(&text);
    Ok(())
}
