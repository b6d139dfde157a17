//! What a step can do to a node's clock.

use std::fmt;
use std::str::FromStr;

use rand::Rng;

use crate::{DurationRange, written_as_text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClockChange {
    Skew(Rate),
    /// By this many seconds; back, if it is negative.
    Jump(f64),
    Sync,
}

/// How fast a clock runs: `0.5` times true time, or as `slow` or `fast` as the target allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rate {
    Slow,
    Fast,
    Times(f64),
}

impl Rate {
    /// `drift` is the fraction by which the target lets a clock be wrong, if it sets a limit.
    pub fn times(self, drift: Option<f64>) -> f64 {
        match self {
            Self::Slow => drift.map_or(0.25, |drift| 1.0 - drift),
            Self::Fast => drift.map_or(4.0, |drift| 1.0 + drift),
            Self::Times(rate) => rate,
        }
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.parse()) {
            ("slow", _) => Ok(Self::Slow),
            ("fast", _) => Ok(Self::Fast),
            (_, Ok(rate @ 0.1..=10.0)) if rate != 1.0 => Ok(Self::Times(rate)),
            _ => Err(format!(
                "`{text}` is not a rate: `slow`, `fast`, or a number from 0.1 to 10 other than 1"
            )),
        }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Slow => f.write_str("slow"),
            Self::Fast => f.write_str("fast"),
            Self::Times(rate) => rate.fmt(f),
        }
    }
}

written_as_text!(Rate);

/// How far a clock jumps: `10s` or `1s-1h` ahead, or with a minus sign first, back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leap {
    pub back: bool,
    length: DurationRange,
}

impl Leap {
    pub fn draw_seconds(self, dice: &mut impl Rng) -> f64 {
        self.length.draw(dice).as_secs_f64() * if self.back { -1.0 } else { 1.0 }
    }
}

impl FromStr for Leap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let length: DurationRange = text.strip_prefix(['-', '+']).unwrap_or(text).parse()?;
        if length.most.is_zero() {
            return Err("a jump must be longer than zero".to_owned());
        }
        Ok(Self { back: text.starts_with('-'), length })
    }
}

impl fmt::Display for Leap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.back { "-" } else { "" }, self.length)
    }
}

written_as_text!(Leap);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_applies_to_the_whole_range() {
        let leap: Leap = "-1s-2s".parse().unwrap();
        assert!((-2.0..=-1.0).contains(&leap.draw_seconds(&mut crate::trial_dice(1, 1))));
        assert_eq!(leap.to_string(), "-1s-2s");
    }

    #[test]
    fn a_fault_that_would_change_nothing_is_refused() {
        assert!("0s".parse::<Leap>().is_err());
        for text in ["1", "0", "-2", "nan", "11"] {
            assert!(text.parse::<Rate>().is_err(), "{text}");
        }
    }
}
