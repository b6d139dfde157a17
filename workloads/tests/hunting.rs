//! What a hunt makes up, and what it says that it covered.

use std::collections::BTreeSet;

use usurp_checker::Record;
use usurp_workloads::Feature::{Acts, Links, Parts, Services};
use usurp_workloads::{BUILTIN, Coverage, Feature, Rounds, Scenario, Stage, Workload, trial_dice};

fn stage(size: usize, features: &[Feature]) -> Stage {
    let given = |feature, names: &[&str]| match features.contains(&feature) {
        true => names.iter().map(|name| name.to_string()).collect(),
        false => Vec::new(),
    };
    Stage {
        nodes: (1..=size).map(|n| format!("n{n}")).collect(),
        services: given(Services, &["store"]),
        parts: given(Parts, &["server", "manager"]),
        features: features.into(),
        ..Stage::default()
    }
}

fn rounds(stage: &Stage, seed: u64, count: usize) -> Vec<Scenario> {
    let file = BUILTIN.get_file("hunt.yaml").unwrap();
    let mut hunt: Workload = serde_yaml::from_slice(file.contents()).unwrap();
    hunt.fit(stage).unwrap();
    let rounds = Rounds::new(&hunt, stage.clone(), trial_dice(seed, 1));
    rounds.map(|(round, _)| round).take(count).collect()
}

#[test]
fn every_round_is_a_workload_that_its_target_can_play_again() {
    let kinds: [&[Feature]; 4] = [&[], &[Links], &[Services], &[Links, Services, Parts, Acts]];
    for (size, features) in (2..=7).flat_map(|size| kinds.map(|features| (size, features))) {
        let stage = stage(size, features);
        let schedule =
            Workload { scenarios: rounds(&stage, size as u64, 150), ..Workload::default() };
        let text = serde_yaml::to_string(&schedule).unwrap();
        let mut read: Workload = serde_yaml::from_str(&text).unwrap();
        assert_eq!(read.fit(&stage), Ok(()));
        assert_eq!(read, schedule);
        assert!(!read.hunts() && !text.contains("n1"));
    }
}

#[test]
fn a_seed_fixes_the_rounds_which_open_with_a_failover_and_seldom_repeat() {
    let stage = stage(5, &[Links]);
    assert_eq!(rounds(&stage, 1, 20), rounds(&stage, 1, 20));
    assert!((0..20).all(|seed| rounds(&stage, seed, 1)[0].name == "failover"));
    let rounds = rounds(&stage, 1, 100);
    assert!(BTreeSet::from_iter(rounds.iter().map(|it| format!("{it:?}"))).len() > 80);
}

#[test]
fn coverage_counts_faults_and_the_shapes_of_terms() {
    let history = r#"
        {"t":1,"type":"status","node":"n1","term":1,"role":"leader"}
        {"t":2,"type":"fault","name":"x"}
        {"t":2,"type":"step","text":"cut: leader, direction: out"}
        {"t":3,"type":"status","node":"n2","term":2,"role":"candidate"}
        {"t":3,"type":"vote","node":"n2","term":2,"for":"n2"}
        {"t":4,"type":"status","node":"n3","term":2,"role":"candidate"}
        {"t":5,"type":"step","text":"kill: first"}
        {"t":5,"type":"process","node":"n2","state":"killed"}
        {"t":6,"type":"step","text":"restart: first"}
        {"t":7,"type":"status","node":"n3","term":3,"role":"candidate"}
        {"t":8,"type":"status","node":"n3","term":3,"role":"leader"}"#;
    let event = |line| serde_json::from_str::<Record>(line).unwrap().event;
    let coverage = Coverage::of(history.trim().lines().map(event));
    let counts = coverage.faults.iter().chain(&coverage.patterns);
    let met = counts.filter(|(_, count)| **count > 0);
    assert_eq!(
        Vec::from_iter(met.map(|(name, count)| (name.as_str(), *count))),
        [
            ("after another in its round", 1),
            ("cut", 1),
            ("cut one way", 1),
            ("kill", 1),
            ("while a candidate stood", 1),
            ("a voter was killed before it was won", 1),
            ("split between rivals", 1),
            ("won unopposed", 2),
            ("won while an old leader claimed", 1),
        ]
    );
    assert_eq!(coverage.faults["pause"], 0);
}
