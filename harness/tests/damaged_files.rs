//! Fuzzes the readers of targets and workloads by damaging the built-in ones.
//!
//! For a longer search: `PROPTEST_CASES=100000 cargo test --release -p usurp --test damaged_files`

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use regex::Regex;
use usurp::input::{Kind, Source, TARGETS, WORKLOADS, fit_workload};
use usurp::target::{Overrides, Plan};
use usurp_workloads::{Rounds, Scenario, trial_dice};

const FILE: &str = "damaged.yaml";
const SPLINTERS: &str = "0 -1 1e999 nan 18446744073709551615 99999999999999999999s 0s 1ns 7days 0% \
    - ~ [] {} [ ] { } : , ' \" # & * *x ! | > {{ }} {% %} ( ) (?<term> \\ é \u{feff} \0";

/// A built-in file in which a few words are replaced, by splinters or by other words of the file.
fn damaged(kind: &'static Kind) -> impl Strategy<Value = Source> {
    let splinter = select(Vec::from_iter(SPLINTERS.split(' ').chain(["", "\n", "\t"])));
    let edit = (any::<Index>(), any::<Index>(), prop::option::of(splinter));
    let word = Regex::new(r"[\w.%-]+|\S").unwrap();
    (select(kind.names()), prop::collection::vec(edit, 1..3)).prop_map(move |(name, edits)| {
        let mut source = kind.open(name).unwrap();
        for (place, other, splinter) in edits {
            let words = Vec::from_iter(word.find_iter(&source.text));
            let new = splinter.unwrap_or(other.get(&words).as_str()).to_owned();
            source.text.replace_range(place.get(&words).range(), &new);
        }
        source.path = Some(FILE.into());
        source
    })
}

fn names_a_line(source: &Source, error: &anyhow::Error) -> Result<(), TestCaseError> {
    let text = format!("{error:#}");
    let place = text.strip_prefix(FILE).and_then(|it| it.split(':').nth(1));
    let line = place.and_then(|line| line.parse::<usize>().ok());
    // The parser may run out of text, and stop on the line after the last.
    let lines = 1..=source.text.lines().count() + 1;
    prop_assert!(line.is_some_and(|line| lines.contains(&line)), "{text}");
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_target_is_accepted_or_refused_with_a_line(source in damaged(&TARGETS)) {
        // A parameter with no default is no mistake in the file.
        if let Err(error) = Plan::new(source.clone(), &Overrides::default())
            && !error.to_string().contains("needs --set")
        {
            names_a_line(&source, &error)?;
        }
    }

    #[test]
    fn a_workload_is_refused_with_a_line_or_its_rounds_can_be_replayed(source in damaged(&WORKLOADS)) {
        let stage = Plan::new(TARGETS.open("db-lease").unwrap(), &Overrides::default()).unwrap().stage();
        match source.parse().and_then(|workload| fit_workload(&source, workload, &stage)) {
            Err(error) => names_a_line(&source, &error)?,
            Ok(workload) => {
                for (round, _) in Rounds::new(&workload, stage, trial_dice(1, 1)).take(5) {
                    let written = serde_yaml::to_string(&round)?;
                    prop_assert_eq!(serde_yaml::from_str::<Scenario>(&written)?, round);
                }
            }
        }
    }
}
