//! The nodes' data folders.

use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::results::files::copy_tree;
use crate::target::{EndPointSpec, Plan, Site};

const KEPT_AS: &str = "data";

/// Deleted when it is dropped, unless it is kept.
pub struct DataFolder {
    dir: TempDir,
    trial: PathBuf,
}

impl DataFolder {
    pub fn create(trial: &Path, plan: &Plan) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        let dir = if plan.changes_user() {
            // Another user may not be let into the results folder.
            builder.prefix("usurp-").permissions(PermissionsExt::from_mode(0o711)).tempdir()
        } else {
            builder.prefix(KEPT_AS).rand_bytes(0).tempdir_in(std::path::absolute(trial)?)
        };
        Ok(Self {
            dir: dir.context("cannot make a folder for the nodes' data")?,
            trial: trial.to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Leaves the data in the trial's folder.
    pub fn keep(self) -> Result<()> {
        // Tools that archive a folder wait forever on a named pipe in it.
        let _ = fs::remove_file(Site::sink_in(self.path()));
        if self.path().ends_with(KEPT_AS) {
            drop(self.dir.keep());
            return Ok(());
        }
        copy_tree(self.path(), &self.trial.join(KEPT_AS)).context("cannot keep the nodes' data")
    }
}

/// Makes an end point's folder and writes its files.
pub fn furnish(spec: &EndPointSpec) -> io::Result<()> {
    fs::create_dir(&spec.dir)?;
    for (path, text) in &spec.files {
        fs::create_dir_all(path.parent().unwrap_or(&spec.dir))?;
        fs::write(path, text)?;
    }
    let Some(account) = spec.account else {
        return Ok(());
    };
    let made = spec
        .files
        .iter()
        .flat_map(|(path, _)| path.ancestors().take_while(|path| *path != spec.dir));
    made.chain([spec.dir.as_path()])
        .try_for_each(|path| chown(path, Some(account.uid), Some(account.gid)))
}
