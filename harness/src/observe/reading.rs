//! What one observer makes of one piece of text.

use std::borrow::Cow;

use usurp_checker::Term;

use crate::exchange::Text;
use crate::target::{Field, Reading};

/// Still in the system's own words.
#[derive(Debug, Default, PartialEq)]
pub struct Observation {
    pub role: Option<String>,
    pub term: Option<Term>,
    pub leader: Option<String>,
    pub vote: Option<String>,
    pub id: Option<String>,
    pub group: Option<String>,
}

/// None if the text is not for this observer; an error if it is, and cannot be read.
pub fn observe(reading: &Reading, text: &Text) -> Result<Option<Observation>, String> {
    let unmatched = || {
        let role = reading.otherwise.clone()?;
        Some(Observation {
            role: Some(role),
            group: reading.group.clone(),
            ..Observation::default()
        })
    };
    let captures = match reading.regex() {
        Some(regex) if !regex.is_match(text.raw) => return Ok(unmatched()),
        regex => regex.and_then(|regex| regex.captures(text.raw)),
    };
    if !reading.json.is_empty() && text.json().is_none() {
        return if looks_like_broken_report(reading, text.raw) {
            Err("it is not one JSON object".into())
        } else {
            Ok(unmatched())
        };
    }
    let field = |field: Field| {
        let captured = captures
            .as_ref()
            .and_then(|captures| captures.name(field.name()))
            .map(|it| Cow::from(it.as_str()));
        captured.or_else(|| text.at(reading.json.get(&field)?)).map(Cow::into_owned)
    };
    let mut seen = Observation {
        role: field(Field::Role),
        term: field(Field::Term).map(|digits| parse_term(&digits, reading)).transpose()?,
        leader: field(Field::Leader),
        vote: field(Field::Vote),
        id: field(Field::Id),
        group: None,
    };
    if seen == Observation::default()
        && (captures.is_none() && !reading.json.is_empty() || reading.role.is_none())
    {
        return Ok(unmatched());
    }
    seen.role = seen.role.or_else(|| reading.role.clone());
    seen.group = field(Field::Group).or_else(|| reading.group.clone());
    Ok(Some(seen))
}

/// A report that other output ran into must not be lost without a word.
fn looks_like_broken_report(reading: &Reading, line: &str) -> bool {
    let has_key = |key: &str| {
        line.match_indices(key).any(|(at, _)| line[..at].trim_end().ends_with(['{', ',']))
    };
    reading.is_json_lines() && line.len() > 8 && (has_key("\"role\"") || has_key("\"vote\""))
}

fn parse_term(digits: &str, reading: &Reading) -> Result<Term, String> {
    let number = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => u64::from_str_radix(
            digits.strip_suffix(".0").unwrap_or(digits),
            reading.term_base.unwrap_or(10),
        ),
    };
    let number =
        number.map_err(|_| format!("the term `{digits:.40}` is not a whole number from 0 up"))?;
    Ok(Term(number >> reading.term_shift.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(observer: &str, text: &str) -> Result<Option<Observation>, String> {
        let reading = serde_yaml::from_str::<crate::target::Observer>(observer)
            .unwrap()
            .reading(&[])
            .unwrap();
        observe(&reading, &Text::new(text))
    }

    fn status(role: &str, term: u64) -> Result<Option<Observation>, String> {
        Ok(Some(Observation {
            role: Some(role.into()),
            term: Some(Term(term)),
            ..Observation::default()
        }))
    }

    #[test]
    fn terms_may_be_hexadecimal_and_shifted() {
        let zxid = r"{log: 'zxid: (?<term>\w+)', role: leader, term_shift: 32}";
        assert_eq!(seen(zxid, "last zxid: 0x1a00000007"), status("leader", 26));
        assert_eq!(
            seen(r"{log: 'epoch (?<term>\w+)', role: leader, term_base: 16}", "epoch ff"),
            status("leader", 255)
        );
        assert_eq!(seen(zxid, "something else"), Ok(None));
    }

    #[test]
    fn pointers_reach_keys_with_dots_and_numbers_in_quotes() {
        let poll = "{poll: {http: x}, json: {role: /raft.status/state, term: /raft.status/term}, otherwise: down}";
        assert_eq!(
            seen(poll, r#"{"raft.status":{"state":"Leader","term":"7"}}"#),
            status("Leader", 7)
        );
        assert_eq!(seen(poll, "{}").unwrap().unwrap().role.unwrap(), "down");
    }

    #[test]
    fn json_lines_skips_other_output_but_not_a_damaged_report() {
        assert_eq!(seen("json-lines", r#" {"term": 3, "role": "leader"} "#), status("leader", 3));
        assert_eq!(seen("json-lines", r#"{"msg":"hello","id":4}"#), Ok(None));
        assert_eq!(seen("json-lines", "starting up"), Ok(None));
        assert!(seen("json-lines", r#"50% done{"term":3,"role":"leader"}"#).is_err());
        assert!(seen("json-lines", r#"{"term":"three","role":"leader"}"#).is_err());
    }
}
