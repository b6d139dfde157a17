//! Finding and reading the files that users write.

mod walk;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use usurp_workloads::text::{Mistake, unknown};
use usurp_workloads::{Stage, Workload};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// One of the two kinds of file, and those of the kind that ship in the binary.
pub struct Kind {
    word: &'static str,
    pub builtin: &'static Dir<'static>,
}

pub static TARGETS: Kind =
    Kind { word: "target", builtin: &include_dir!("$CARGO_MANIFEST_DIR/targets") };
pub static WORKLOADS: Kind = Kind { word: "workload", builtin: &usurp_workloads::BUILTIN };

/// The text of a target or workload.
#[derive(Clone, Debug)]
pub struct Source {
    /// The built-in name, or the file's name without its ending.
    pub name: String,
    /// None for a built-in.
    pub path: Option<PathBuf>,
    pub text: String,
}

impl Kind {
    pub fn names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> =
            self.builtin.files().filter_map(|file| file.path().file_stem()?.to_str()).collect();
        names.sort_unstable();
        names
    }

    /// A built-in name wins over a file, which `./NAME` still reaches.
    pub fn open(&self, name_or_file: &str) -> Result<Source> {
        let path = Path::new(name_or_file);
        match self.named(name_or_file) {
            Ok(source) => Ok(source),
            Err(message) if !path.exists() && !name_or_file.contains(['/', '.']) => {
                bail!("{message}, or the path of a YAML file")
            }
            Err(_) => Source::read(path)
                .with_context(|| format!("cannot read the {} file {name_or_file}", self.word)),
        }
    }

    fn named(&self, name: &str) -> Result<Source, String> {
        let file = self.builtin.get_file(format!("{name}.yaml")).filter(|_| !name.contains('/'));
        let file = file.ok_or_else(|| unknown(self.word, name, self.names()))?;
        Ok(Source {
            name: name.to_owned(),
            path: None,
            text: String::from_utf8_lossy(file.contents()).into_owned(),
        })
    }
}

impl Source {
    fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is over the limit of 1 MiB");
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!malformed, "it is not UTF-8 text; save it as UTF-8");
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, path: Some(path.to_owned()), text: text.into_owned() })
    }

    pub fn check_format(&self, format: Option<u32>) -> Result<()> {
        match format {
            None | Some(1) => Ok(()),
            Some(other) => Err(self
                .blame(Mistake::new("format", format!("this usurp reads format 1, not {other}")))),
        }
    }
}

/// The scenarios of `workload`, and of all that it includes, that suit `stage`.
pub fn fit_workload(source: &Source, mut workload: Workload, stage: &Stage) -> Result<Workload> {
    source.check_format(workload.format)?;
    workload.fit(stage).map_err(|mistake| source.blame(mistake))?;
    for name in std::mem::take(&mut workload.include) {
        let included = WORKLOADS
            .named(&name)
            .map_err(|message| source.blame(Mistake::new("include", message)))?;
        workload.scenarios.extend(fit_workload(&included, included.parse()?, stage)?.scenarios);
    }
    Ok(workload)
}
