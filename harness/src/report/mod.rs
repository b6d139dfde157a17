//! Reports, made from the results on disk and never from a live cluster.

// From histories to conclusions.
mod judge;
mod publish;

// What is said.
mod bins;
mod charts;
mod describe;
mod diagnosis;
mod excerpt;
mod gallery;
mod tables;
mod text;
mod timeline;

// The forms in which it is said.
mod failure;
mod hdr;
mod html;
mod junit;
mod markdown;
mod page;
mod sweep;
pub mod terminal;

pub use diagnosis::diagnose;
pub use failure::command_line;
pub use judge::{records, summarize_history};
pub use publish::{publish, publish_drawing};
pub use sweep::publish_sweep;
pub use text::{counted, message, one_line};

const REPORT: &str = "report.html";
const MARKDOWN: &str = "summary.md";
