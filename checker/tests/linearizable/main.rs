//! The `linearizable` check.

mod agreement;
mod generate;
mod porcupine;
mod scale;
mod stories;

use usurp_checker::linearizable::Findings;

fn judge(history: &[generate::Operation]) -> Findings {
    generate::feed(history, &generate::by_line(history)).finish()
}
