//! The `linearizable` check.

mod agreement;
mod generate;
mod jepsen;
mod porcupine;
mod scale;
mod stories;
mod trials;

use usurp_checker::linearizable::Conclusion;

fn judge(history: &[generate::Operation]) -> Conclusion {
    generate::feed(history, &generate::by_line(history)).finish()
}
