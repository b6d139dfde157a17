//! `usurp init`

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

const TARGET: &str = "usurp.yaml";
const WORKFLOW: &str = ".github/workflows/usurp.yml";

#[derive(clap::Args)]
pub struct Args {
    /// Write a nightly GitHub Actions workflow too, and keep a usurp.yaml that is there
    #[arg(long)]
    ci: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if !(args.ci && Path::new(TARGET).exists()) {
        let next = "Put your program in it, then run `usurp doctor`.";
        create(TARGET, include_str!("starter.yaml"), next)?;
    }
    if args.ci {
        let next = "Add your build to it, and set the repository variable USURP_URL.";
        create(WORKFLOW, include_str!("../../templates/nightly.yml"), next)?;
    }
    Ok(())
}

/// Never overwrites.
fn create(path: &str, text: &str, next: &str) -> Result<()> {
    (Path::new(path).parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| File::create_new(path))
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot create {path}"))?;
    super::print(&format!("Wrote {path}. {next}\n"));
    Ok(())
}
