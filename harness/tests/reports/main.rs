//! Run folders and their reports, from histories that are written by hand.

mod browser;
mod comparing;
mod files;
mod folders;
mod merging;
mod story;
mod verdicts;
