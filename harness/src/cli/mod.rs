//! The command line.

pub mod check;
pub mod compare;
mod output;
pub mod report;

pub use output::{print, print_result};
