//! The controller.

pub mod cli;
pub mod report;
pub mod results;
