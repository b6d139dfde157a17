//! Lengths of time and rates, as people write them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use rand::Rng;
use usurp_checker::Micros;

use crate::written_as_text;

const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    if text != "0" && text.parse::<f64>().is_ok() {
        return Err(format!("`{text}` has no unit; write `{text}ms` or `{text}s`"));
    }
    match humantime::parse_duration(text) {
        Ok(duration) if duration <= LONGEST => Ok(duration),
        Ok(_) => Err(format!("`{text}` is over the limit of 7 days (`m` is minutes, `M` months)")),
        Err(error) => Err(format!("`{text}` is not a duration such as `150ms` or `2s`: {error}")),
    }
}

fn parse_range<T: PartialOrd>(
    text: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<(T, T), String> {
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    let (least, most) = (parse(least)?, parse(most)?);
    match least <= most {
        true => Ok((least, most)),
        false => Err(format!("the range `{text}` ends before it starts")),
    }
}

fn write_range<T: PartialEq + fmt::Display>(
    f: &mut fmt::Formatter,
    least: T,
    most: T,
) -> fmt::Result {
    match least == most {
        true => write!(f, "{least}"),
        false => write!(f, "{least}-{most}"),
    }
}

/// One length of time, such as `90s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Length(pub Duration);

impl FromStr for Length {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_duration(text).map(Self)
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

written_as_text!(Length);

/// `5ms`, or `5ms-10ms` for a uniform draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DurationRange {
    pub least: Duration,
    pub most: Duration,
}

impl DurationRange {
    pub fn draw(self, dice: &mut impl Rng) -> Duration {
        dice.random_range(self.least..=self.most)
    }
}

impl FromStr for DurationRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_range(text, parse_duration).map(|(least, most)| Self { least, most })
    }
}

impl fmt::Display for DurationRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = |end| humantime::format_duration(end).to_string();
        write_range(f, text(self.least), text(self.most))
    }
}

written_as_text!(DurationRange);

/// How long to wait: by the clock, or as `2 elections` or `0.5-3 elections` of the target's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    Clock(DurationRange),
    Elections(f64, f64),
}

impl Span {
    pub fn draw(self, election: Micros, dice: &mut impl Rng) -> Micros {
        self.by_the_clock(election).draw(dice).into()
    }

    pub fn by_the_clock(self, election: Micros) -> DurationRange {
        match self {
            Self::Clock(range) => range,
            Self::Elections(least, most) => DurationRange {
                least: election.times(least).into(),
                most: election.times(most).into(),
            },
        }
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(count) = text.trim_end_matches('s').strip_suffix("election") else {
            return text.parse().map(Self::Clock);
        };
        let number = |word: &str| match word.trim().parse() {
            Ok(number @ 0.0..=1000.0) => Ok(number),
            _ => Err(format!("`{text}` should be like `2 elections` or `0.5-3 elections`")),
        };
        parse_range(count, number).map(|(least, most)| Self::Elections(least, most))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Clock(range) => range.fmt(f),
            Self::Elections(least, most) => {
                write_range(f, least, most)?;
                f.write_str(" elections")
            }
        }
    }
}

written_as_text!(Span);

/// `500B/s`, `64kB/s` or `2MB/s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bandwidth {
    pub bytes_per_second: u64,
}

impl Bandwidth {
    /// How long `bytes` occupy the link.
    pub fn time_for(self, bytes: usize) -> Duration {
        Duration::from_secs_f64(bytes as f64 / self.bytes_per_second as f64)
    }
}

impl FromStr for Bandwidth {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [("kB/s", 1e3), ("MB/s", 1e6), ("B/s", 1.0)]
            .into_iter()
            .find_map(|(unit, scale)| {
                Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale)
            })
            .filter(|rate| *rate >= 1.0)
            .map(|rate| Self { bytes_per_second: rate as u64 })
            .ok_or_else(|| {
                format!("`{text}` is not a bandwidth such as `500B/s`, `64kB/s` or `2MB/s`")
            })
    }
}

impl fmt::Display for Bandwidth {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}B/s", self.bytes_per_second)
    }
}

written_as_text!(Bandwidth);

/// `10%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chance {
    percent: f64,
}

impl Chance {
    pub fn fraction(self) -> f64 {
        self.percent / 100.0
    }

    pub fn strikes(self, dice: &mut impl Rng) -> bool {
        dice.random_bool(self.fraction())
    }
}

impl FromStr for Chance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_suffix('%').map(|number| number.trim().parse()) {
            Some(Ok(percent)) if percent > 0.0 && percent <= 100.0 => Ok(Self { percent }),
            _ => Err(format!("`{text}` is not a share above 0% and up to 100%, such as `10%`")),
        }
    }
}

impl fmt::Display for Chance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}%", self.percent)
    }
}

written_as_text!(Chance);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_survive_being_written_and_read() {
        for text in ["150ms", "1s 500ms-2s", "2 elections", "0.5-3 elections"] {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), text);
        }
        assert_eq!("1 election".parse(), Ok(Span::Elections(1.0, 1.0)));
    }

    #[test]
    fn common_slips_are_explained() {
        let error = |text: &str| text.parse::<Span>().unwrap_err();
        assert!(error("150").contains("`150ms`"));
        assert!(error("150-300ms").contains("`150ms`"));
        assert!(error("1M").contains("months"));
        assert!(error("2s-1s").contains("ends before"));
        assert!(error("nan elections").contains("2 elections"));
    }
}
