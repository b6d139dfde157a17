//! What usurp does to a cluster: the workload format and the interpreter that plays it.
//!
//! Nothing here touches a clock, a socket or a process. A [`Player`] reads the checker's view of
//! the cluster and says what should happen next.

mod clock;
mod hunt;
mod links;
mod player;
mod rounds;
mod select;
mod shape;
mod shrink;
mod sighting;
mod span;
mod step;
pub mod text;
mod wait;
mod workload;

pub use clock::{ClockChange, Leap, Rate};
pub use hunt::{Coverage, Tactic};
pub use links::{CutMode, Direction, Impairment, Link, LinkTable};
pub use player::{Action, Change, Next, Player, Signal};
pub use rounds::{Dice, Rounds, trial_dice};
pub use select::{Count, Selector, Subset};
pub use shape::Shape;
pub use shrink::{Candidate, Shrinker, Ticket};
pub use span::{Bandwidth, Chance, DurationRange, Length, Span, parse_duration};
pub use step::{Awaited, KillSignal, Options, Step, Verb};
pub use workload::{Feature, Order, Scenario, Stage, Workload};

/// The workloads that ship in the binary, as `NAME.yaml`.
pub static BUILTIN: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/builtin");
