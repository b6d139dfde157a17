//! Small histories, each of which pins one rule. `script` explains the notation.

mod acts;
mod cluster;
mod files;
mod leaders;
mod measures;
mod memory;
mod recovery;
mod script;
mod verdicts;
