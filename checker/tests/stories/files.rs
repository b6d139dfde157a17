//! Histories as they are written, saved, cut short and mistyped.

use std::io::{BufReader, repeat};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use usurp_checker::history::{Records, judge};
use usurp_checker::{Check, Cluster, Judgement, Verdict};

use crate::script::{Expectations, LED, history};

const EVERY_TYPE: &str = r#"{"type":"start","t":0,"format":1,"nodes":["n1","né"],"recovery_bound_us":9,"checks":["no-crash"],"quorum":"half","terms":"reported"}
{"type":"process","t":1,"node":"n1","state":"running","part":"server"}
{"type":"status","t":2,"since":1,"node":"né","term":1,"role":"follower","leader":"n1","group":"a"}
{"type":"vote","t":3,"node":"n1","term":1,"for":"né"}
{"type":"act","t":4,"node":"n1","token":7}
{"type":"op","t":5,"client":1,"phase":"invoke","f":"write","key":"k","value":-3}
{"type":"fault","t":6,"name":"split"}
{"type":"step","t":6,"nodes":["n1"],"text":"isolate \"n1\"\u0007"}
{"type":"network","t":6,"cut":[["n1","né"]],"degraded":[]}
{"type":"clock","t":7,"node":"n1","off":true}
{"type":"stall","t":8,"since":7}
{"type":"error","t":9,"message":"oops"}
{"type":"end","t":10}
"#;

fn judged(text: &str) -> Judgement {
    judge(text.as_bytes()).unwrap().1
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    judge(text.as_ref()).unwrap_err().to_string()
}

fn led(then: &str) -> String {
    history(&json!({}), LED) + then
}

fn rewritten(text: &str) -> String {
    let records = Records::new(text.as_bytes()).map(|record| record.unwrap().1);
    records.map(|record| serde_json::to_string(&record).unwrap() + "\n").collect()
}

#[test]
fn every_type_is_written_as_it_was_read_with_type_and_time_first() {
    assert_eq!(rewritten(EVERY_TYPE), EVERY_TYPE);
}

#[test]
fn the_order_of_fields_does_not_matter() {
    let sort = |line| {
        format!("{:#}", serde_json::from_str::<serde_json::Value>(line).unwrap()).replace('\n', "")
            + "\n"
    };
    assert_eq!(rewritten(&EVERY_TYPE.lines().map(sort).collect::<String>()), EVERY_TYPE);
}

#[test]
fn a_file_as_an_editor_saves_it_reads_the_same() {
    let saved = format!("\u{feff}{}\r\n \t\r\n", EVERY_TYPE.replace('\n', "  \r\n"));
    assert_eq!(rewritten(&saved), EVERY_TYPE);
    assert_eq!(rewritten(EVERY_TYPE.trim_end()), EVERY_TYPE);
}

#[test]
fn blank_lines_are_counted() {
    let text = history(&json!({}), &format!("{LED} 20 crashed n2")).replace('\n', "\n\n");
    judged(&text).breaks(Check::NoCrash, &[11]);
}

#[test]
fn unknown_fields_and_types_are_ignored_whatever_they_hold() {
    let strange = r#"{"type":"weather","t":"noon","node":7,"since":[]}
        {"term":{},"type":"weather"}
        {"type":"weather","t":99999999}
        {"type":"status","t":20000,"node":"n1","role":"leader","name":[1],"state":null,"cut":3}
        {"type":"end","t":30000,"node":{"a":1.5}}"#;
    judged(&format!("{{\"type\":\"preface\"}}\n{}", led(strange))).is_valid();
}

#[test]
fn a_history_may_be_cut_at_any_byte() {
    let first_line = EVERY_TYPE.find('\n').unwrap();
    for length in first_line..EVERY_TYPE.len() {
        let kept = &EVERY_TYPE.as_bytes()[..length];
        let whole_lines =
            EVERY_TYPE.as_bytes()[..=length].iter().filter(|&&byte| byte == b'\n').count();
        for text in [kept, &[kept, b"\r\n\n"].concat()] {
            let records: Result<Vec<_>, _> = Records::new(text).collect();
            assert_eq!(records.unwrap().len(), whole_lines, "cut at {length}");
        }
    }
}

#[test]
fn what_comes_before_the_cut_is_judged() {
    let crash = history(&json!({}), &format!("{LED} 20 crashed n2"));
    judged(&format!("{crash}{{\"type\":\"sta")).breaks(Check::NoCrash, &[6]);
    assert_eq!(judged(&led(r#"{"type":"end","t":20000"#)).verdict(), Verdict::Inconclusive);
}

#[test]
fn any_other_bad_line_is_named_by_number() {
    for (line, reason) in [
        ("{\"type\":\"sta\n{\"type\":\"end\",\"t\":20000}", "EOF"),
        ("garbage", "expected"),
        (r#"["end",20000]"#, "expected an object"),
        (r#"{"t":20000}"#, "missing field `type`"),
        (r#"{"type":12,"t":20000}"#, "invalid type"),
        (r#"{"type":"end"}"#, "missing field `t`"),
        (r#"{"type":"end","t":20000.5}"#, "floating point"),
        (r#"{"type":"end","t":20000}{"type":"end","t":20000}"#, "trailing characters"),
        (r#"{"type":"status","t":20000,"node":"n1"}"#, "missing field `role`"),
        (r#"{"type":"status","t":20000,"node":"n1","role":"leader","term":"2"}"#, "invalid type"),
        (
            r#"{"type":"process","t":20000,"node":"n1","state":"dozing"}"#,
            "unknown variant `dozing`",
        ),
    ] {
        let refusal = refusal(led(line));
        assert!(refusal.starts_with("line 6 ") && refusal.contains(reason), "{line}: {refusal}");
        assert!(!refusal.contains("line 1"), "{refusal}");
    }
    assert!(refusal(b"\xff\xfe{\0").contains("UTF-8"));
}

#[test]
fn events_that_cannot_belong_are_named_by_number() {
    for (step, reason) in [
        ("9 end", "goes back from 10000 to 9000"),
        ("20 n9 leader", "\"n9\" is not among the nodes"),
        ("20 killed n9", "\"n9\""),
        ("20 cut n1>n9", "\"n9\""),
        ("20 degrade n9>n1", "\"n9\""),
        ("20 clock n9 off=true", "\"n9\""),
        ("20 vote n9 term=1 for=n1", "\"n9\""),
        ("20 act n9", "\"n9\""),
        ("20 n1 leader since=21", "is after `t`"),
        ("20 stall since=21", "is after `t`"),
        ("20 start format=1 nodes=[] checks=[] recovery_bound_us=1", "a second `start`"),
    ] {
        let refusal = refusal(history(&json!({}), &format!("{LED} {step}")));
        assert!(refusal.starts_with("line 6: ") && refusal.contains(reason), "{step}: {refusal}");
    }
}

#[test]
fn a_history_needs_a_start_that_makes_sense() {
    assert!(refusal("\n\n").contains("empty"));
    assert!(refusal("\n{\"type\":\"end\",\"t\":0}").starts_with("line 2: a history must begin"));
    let names = |count: usize| (0..count).map(|number| format!("n{number}")).collect::<Vec<_>>();
    for (start, reason) in [
        (json!({"format": 2}), "upgrade"),
        (json!({"nodes": []}), "no nodes"),
        (json!({"services": ["n2"]}), "\"n2\" twice"),
        (json!({"nodes": names(64), "services": ["db"]}), "the limit is 64"),
        (json!({"recovery_groups": names(Cluster::MAX_GROUPS + 1)}), "groups"),
        (json!({"quorum": "most"}), "unknown variant `most`"),
    ] {
        assert!(refusal(history(&start, "")).contains(reason), "{reason}");
    }
    let largest = format!("0 running {}; 10 n63 leader term=1; 20 end", names(64).join(" "));
    judged(&history(&json!({"nodes": names(64)}), &largest)).is_valid();
}

#[test]
fn an_endless_line_is_refused() {
    let error = judge(BufReader::new(repeat(b'{'))).unwrap_err();
    assert!(error.to_string().starts_with("line 1 is longer than the limit"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_line_is_read_as_plain_serde_reads_it_or_named(at in 0..EVERY_TYPE.len(), byte in 32..127u8) {
        let mut text = EVERY_TYPE.as_bytes().to_vec();
        text[at] = byte;
        let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
        for record in Records::new(&text[..]) {
            match record {
                Ok((line, record)) => prop_assert_eq!(record, serde_json::from_slice(lines[line as usize - 1])?),
                Err(error) => {
                    let damaged = text[..at].split(|&byte| byte == b'\n').count();
                    let named = format!("line {damaged} ");
                    prop_assert!(error.to_string().starts_with(&named));
                }
            }
        }
    }
}
