//! Operations among the other events of a trial.

use usurp_checker::{Check, Judgement, Micros, history};

/// A line is a time, then `fault NAME`, `kill`, `stall`, or a client, a phase and a function.
fn judge(checks: &[&str], story: &str) -> Judgement {
    let start = serde_json::json!({
        "type": "start", "t": 0, "format": 1, "nodes": ["n1"], "recovery_bound_us": 1, "checks": checks,
    });
    let events = story.lines().map(|line| {
        let words: Vec<_> = line.split_whitespace().collect();
        let fields = match words[1..] {
            ["fault", name] => format!(r#""fault","name":"{name}""#),
            ["kill"] => r#""process","node":"n1","state":"killed""#.to_owned(),
            ["stall"] => format!(r#""stall","since":{}"#, words[0]),
            [client, phase, f, ref more @ ..] => format!(
                r#""op","client":{client},"phase":"{phase}","f":"{f}","key":"k"{}"#,
                more.concat()
            ),
            _ => panic!("{line}"),
        };
        format!("\n{{\"t\":{},\"type\":{fields}}}", words[0])
    });
    let text = format!("{start}{}", events.collect::<String>());
    history::judge(text.as_bytes()).unwrap().1
}

#[test]
fn an_outage_runs_from_the_first_blow_to_a_write_begun_after_it() {
    let story = "10 fault first
                 15 1 invoke write
                 20 kill
                 21 1 ok write
                 22 2 invoke read
                 23 2 ok read
                 24 2 invoke write
                 25 2 unknown write
                 30 kill
                 35 1 invoke cas
                 40 fault second
                 50 kill
                 70 1 ok cas
                 71 1 invoke write
                 90 1 ok write
                 91 fault robbed
                 92 kill
                 93 stall
                 94 1 invoke write
                 95 1 ok write";
    assert_eq!(
        judge(&[], story).first_writes,
        [("first".into(), Micros(50)), ("second".into(), Micros(40))]
    );
}

#[test]
fn latency_counts_from_when_an_operation_was_due() {
    let story = r#"500 1 invoke read ,"due":100
                   510 1 ok read
                   600 1 invoke write
                   620 1 failed write"#;
    let latency = judge(&[], story).op_latency.unwrap();
    assert_eq!((latency.len(), latency.min(), latency.max()), (2, 20, 410));
    assert_eq!(judge(&[], "1 kill").op_latency, None);
}

#[test]
fn reads_are_evidence_only_beside_an_acknowledged_write() {
    let evidence = |outcome| {
        let story = format!("1 1 invoke write\n2 1 {outcome} write\n3 1 invoke read\n4 1 ok read");
        judge(&["linearizable"], &story).evidence[&Check::Linearizable]
    };
    assert_eq!((evidence("unknown"), evidence("ok")), (0, 1));
}

#[test]
fn the_check_runs_only_when_asked_for() {
    let story = "1 1 invoke read\n2 1 ok read ,\"value\":5";
    assert_eq!(judge(&["linearizable"], story).violations[0].lines, [2, 3]);
    assert_eq!(judge(&[], story).violations, []);
}
