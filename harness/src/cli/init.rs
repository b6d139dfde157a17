//! `usurp init`

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> Result<()> {
    create("usurp.yaml", include_str!("starter.yaml"))?;
    super::print("Wrote usurp.yaml. Put your program in it, then run `usurp doctor`.\n");
    Ok(())
}

/// Never overwrites.
fn create(path: &str, text: &str) -> Result<()> {
    File::create_new(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot create {path}"))
}
