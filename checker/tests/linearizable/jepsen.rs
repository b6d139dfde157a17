//! Jepsen's formats, through the same door as any history.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use usurp_checker::{Check, Judgement, Micros, Verdict, history};

fn judge(text: &str) -> Result<Judgement, String> {
    let judged = history::judge(text.as_bytes());
    judged.map(|it| it.1).map_err(|error| error.to_string())
}

const STALE: &str = r#"{:process 0, :type :invoke, :f :write, :value 1, :time 1000}
{:process 0, :type :ok, :f :write, :value 1, :time 2000}
{:process :nemesis, :type :info, :f :cut, :value [:isolated {"a" #{"b" "}"}}], :c \}}
#jepsen.history.Op{:process 1, :type :invoke, :f :cas, :value [1 2N]}
#jepsen.history.Op{:process 1, :type :ok, :f :cas, :value [1 2N]}
{:process 2, :type :invoke, :f :write, :value 3} ; a comment with a {
{:process 2, :type :info, :f :write, :value :timed-out, :took 1.5, :at #inst "2020-01-01",
 :exception {:via [{:type java.io.IOException, :message "a \"{\"; \\", :at [a.B$c <init> nil -2]}]},
 :peer #object[java.net.Socket 0x1f2e3d "Socket[addr=]"]}
{:process 3, :type :invoke, :f :read}
{:process 3, :type :ok, :f :read, :value 1, :time 9000000}
"#;

#[test]
fn edn_reads_the_same_however_it_is_saved() {
    for text in [
        STALE.to_owned(),
        format!("[{STALE}]\n"),
        format!("({STALE}) ; the end"),
        format!("\u{feff}{}\r\n", STALE.replace('\n', " \r\n")),
    ] {
        let judgement = judge(&text).unwrap();
        assert_eq!(judgement.violations[0].lines, [1, 2, 4, 5, 10, 11]);
        assert_eq!(judgement.violations[0].t, Micros(9000));
        assert_eq!(judgement.evidence, [(Check::Linearizable, 2)].into());
    }
    let by_the_unknown_write = STALE.replace(":value 1, :time 9", ":value 3, :time 9");
    assert_eq!(judge(&by_the_unknown_write).unwrap().verdict(), Verdict::Valid);
}

#[test]
fn a_vector_on_one_line_keeps_its_order() {
    let text = "[{:process 0 :type :invoke :f :write :value 1} {:process 0 :type :ok :f :write :value 1} \
                 {:process 0 :type :invoke :f :read} {:process 0 :type :ok :f :read :value nil}]";
    assert_eq!(judge(text).unwrap().violations[0].lines, [1]);
}

const KEYED_LOG: &str = "INFO  jepsen.core - Worker 0 starting
INFO  jepsen.util - 0\t:invoke\t:write\t[7 1]
INFO  jepsen.util - 0\t:ok\t:write\t[7 1]
INFO  jepsen.util - :nemesis\t:info\t:start\t\"Cut off {:n1 #{:n2}\"
INFO  jepsen.util - 1   :invoke :cas    [7 [1 2]]
INFO  jepsen.util - 1   :info   :cas    :timed-out
\tat jepsen.util$real_pmap.invoke(util.clj:47)
2020-01-01 10:00:00,000{GMT}\tINFO\t[jepsen worker 2] jepsen.util: 2\t:invoke\t:read\t[8 nil]
INFO [2020-01-01 10:00:00,000] jepsen worker 2 - jepsen.print 2\t:ok\t:read\t[8 nil]
3\t:invoke\t:read\t[7 nil]
3\t:ok\t:read\t[7 2]\tsome remark }
";

#[test]
fn a_log_is_judged_by_key() {
    let judgement = judge(KEYED_LOG).unwrap();
    assert_eq!(judgement.verdict(), Verdict::Valid);
    assert_eq!(judgement.evidence[&Check::Linearizable], 2);

    let failed = judge(&KEYED_LOG.replace(":info   :cas", ":fail   :cas")).unwrap();
    assert_eq!(
        failed.violations[0].message,
        "no order fits these operations on key 7: client 1 failed to swap 1 for 2 (lines 5-6); \
         client 3 read 2 (lines 10-11)"
    );
}

#[test]
fn a_pair_is_old_and_new_for_a_cas() {
    let text = "0 :invoke :cas [nil 4]\n0 :ok :cas [nil 4]\n0 :invoke :read nil\n0 :ok :read 4";
    assert_eq!(judge(text).unwrap().verdict(), Verdict::Valid);
}

#[test]
fn bad_input_is_named_by_line() {
    let read = "{:process 0 :type :invoke :f :read}";
    for (second, problem) in [
        (read, "already has an operation open"),
        ("{:process 1 :type :ok :f :read}", "has no operation open"),
        ("{:process 0 :type :ok :f :write :value 1}", "something else"),
        ("{:process 1 :type :invoke :f :txn}", ":f is :txn"),
        ("{:process 0 :type :done :f :read}", ":type is :done"),
        ("{:process :a :type :invoke :f :read}", "a client's number"),
        ("{:process 0 :type :ok :f :read :value [1 2]}", "[key value]"),
        ("{:process 0 :type :ok :f :read :value \"x\"}", "not \"x\""),
        ("{:process 1 :type :invoke :f :cas :value 1}", "[old new]"),
        ("{:process 0 :process 0}", "not valid EDN"),
        ("{:process 0 :type :ok", "cut short"),
        ("nil", "expected an entry"),
        (&"{".repeat(200), "100 levels"),
        (&"#a ".repeat(20_000), "10000 tags"),
        (&format!("{{\"{}", "x".repeat(1 << 20)), "1048576 bytes"),
    ] {
        let error = judge(&format!("{read}\n{second}")).unwrap_err();
        assert!(error.starts_with("line 2: ") && error.contains(problem), "{error}");
    }
    let garbled = judge("INFO jepsen.util - 0 :invoke :read nil\nINFO jepsen.util - 0 :ok :re");
    assert!(garbled.unwrap_err().starts_with("line 2: expected"));
    let idle = judge("{:process :nemesis :type :info :f :start}");
    assert!(idle.unwrap_err().contains("no client's operations"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_gives_a_verdict_or_an_error_within_the_file(
        original in prop::sample::select(&[STALE, KEYED_LOG][..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3usize, prop_oneof![
            any::<u8>(),
            prop::sample::select(&b"{}[]()#_\\\";:-/9 \n"[..]),
        ]), 1..4),
    ) {
        let mut bytes = original.as_bytes().to_vec();
        for (place, length, byte) in edits {
            let place = place.index(bytes.len() - length);
            bytes.splice(place..place + length, [byte]);
        }
        let lines = bytes.split(|byte| b"\r\n".contains(byte)).count() as u64;
        let named = match history::judge(&bytes[..]) {
            Ok((_, judgement)) => judgement.violations.into_iter().flat_map(|it| it.lines).max(),
            Err(error) => error.to_string().split([' ', ':']).nth(1).and_then(|it| it.parse().ok()),
        };
        prop_assert!(named.is_none_or(|line| (1..=lines).contains(&line)));
    }
}
