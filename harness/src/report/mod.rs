//! Reports, made from the results on disk and never from a live cluster.

mod bins;
mod hdr;
mod judge;
mod publish;
mod tables;
pub mod terminal;
mod text;

pub use judge::summarize_history;
pub use publish::publish;
