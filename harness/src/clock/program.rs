//! Whether a program takes its time from libfaketime. One that does not would ignore a fault in silence.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use elf::ElfStream;
use elf::abi::PT_INTERP;
use elf::endian::AnyEndian;
use nix::unistd::Pid;

use crate::process::tree;

/// A script passes, and so does a file that is not there yet: what they start is seen when it runs.
pub fn check_file(path: &Path, name: &Path) -> Result<()> {
    let opened = File::open(path).ok();
    let Some(mut elf) = opened.and_then(|file| ElfStream::<AnyEndian, _>::open_stream(file).ok())
    else {
        return Ok(());
    };
    let name = name.display();
    ensure!(
        !matches!(elf.section_header_by_name(".go.buildinfo"), Ok(Some(_))),
        "{name} is a Go program, which asks the kernel for the time, not libfaketime"
    );
    ensure!(
        elf.segments().iter().any(|segment| segment.p_type == PT_INTERP),
        "{name} is statically linked, so libfaketime cannot be loaded into it"
    );
    Ok(())
}

/// Every process under a guard.
pub fn check_tree(guard: Pid) -> Result<()> {
    tree::descendants(guard).into_iter().try_for_each(check_process)
}

fn check_process(pid: Pid) -> Result<()> {
    let folder = PathBuf::from(format!("/proc/{pid}"));
    let exe = folder.join("exe");
    let seen = fs::read_link(&exe).and_then(|name| Ok((name, fs::read(folder.join("maps"))?)));
    let (name, maps) = match seen {
        Ok(seen) => seen,
        Err(error) if error.kind() == ErrorKind::PermissionDenied && folder.exists() => {
            bail!("process {pid} cannot be inspected; a setuid program does not load libfaketime")
        }
        // It has ended.
        Err(_) => return Ok(()),
    };
    check_file(&exe, &name)?;
    // A preloaded library is mapped before the C library, and a listing that is whole has the stack.
    let maps = String::from_utf8_lossy(&maps);
    let is_loaded = maps.contains("[stack]")
        && ["/libc.so", "/libc-", "/ld-musl"].iter().any(|libc| maps.contains(libc));
    ensure!(
        !is_loaded || maps.contains("/libfaketime"),
        "{} runs without libfaketime; have whatever starts it pass on the environment",
        name.display()
    );
    Ok(())
}
