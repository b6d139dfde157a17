//! The shrinker against made-up bugs that show only some of the time.

use rand::Rng;
use usurp_workloads::{Candidate, Shrinker, Stage, Workload, trial_dice};

const SCHEDULE: &str = "
nodes: 5
order: listed
scenarios:
  - { name: a, steps: [pause: leader, await: recovery] }
  - { name: b, steps: [kill: n4, restart: all] }
  - name: c
    steps: [{ slow: all, delay: 5ms }, { isolate: leader, as: old }, { await: vote, as: voter },
            hold: 1ms, kill: voted-for, heal: old, reset: voter, await: leader]
";

fn steps(schedule: &Workload) -> Vec<String> {
    let steps = schedule.scenarios.iter().flat_map(|round| &round.steps);
    steps.map(ToString::to_string).collect()
}

/// Ten plays are under way at once, and end in any order. `rate` is given a schedule's steps.
fn shrink(seed: u64, rate: impl Fn(&dyn Fn(&str) -> bool) -> f64) -> Option<Candidate> {
    let stage = |size| Stage {
        nodes: (1..=size).map(|n| format!("n{n}")).collect(),
        features: vec![usurp_workloads::Feature::Links],
        ..Stage::default()
    };
    let schedule = serde_yaml::from_str(SCHEDULE).unwrap();
    let mut shrinker = Shrinker::new(schedule, (3..=5).map(stage).collect());
    let (mut dice, mut under_way) = (trial_dice(seed, 0), Vec::new());
    loop {
        while under_way.len() < 10
            && let Some((ticket, schedule)) = shrinker.next_play()
        {
            let steps = steps(schedule);
            let has = |start: &str| steps.iter().any(|step| step.starts_with(start));
            under_way.push((ticket, dice.random_bool(rate(&has))));
        }
        if under_way.is_empty() {
            return shrinker.best().cloned();
        }
        let (ticket, failed) = under_way.swap_remove(dice.random_range(0..under_way.len()));
        shrinker.record(ticket, failed);
    }
}

#[test]
fn only_what_a_flaky_failure_needs_is_left() {
    for seed in 0..20 {
        let best =
            shrink(seed, |has| 0.7 * f64::from(has("isolate") && has("kill: voted"))).unwrap();
        let needed = ["isolate: leader", "await: vote", "kill: voted-for"];
        assert_eq!(steps(&best.schedule), needed, "seed {seed}");
        assert_eq!(best.schedule.nodes, Some(3));
        assert!(best.played >= 20);
    }
}

#[test]
fn an_earlier_round_that_matters_is_kept_with_the_node_that_it_names() {
    let best = shrink(1, |has| f64::from(has("kill: n4") && has("slow"))).unwrap();
    assert_eq!(steps(&best.schedule), ["kill: n4", "slow: all, delay: 5ms"]);
    assert_eq!(best.schedule.nodes, Some(4));
}

#[test]
fn a_step_that_makes_the_failure_far_more_likely_stays() {
    for seed in 0..20 {
        let rate = |has: &dyn Fn(&str) -> bool| if has("slow") { 0.9 } else { 0.01 };
        let best = shrink(seed, |has| rate(has) * f64::from(has("isolate"))).unwrap();
        assert_eq!(best.steps(), 2, "seed {seed}");
    }
}

#[test]
fn a_rare_failure_is_repeated_in_its_test_and_a_sure_one_is_not() {
    let rounds = |rate| {
        let best = shrink(1, |has| rate * f64::from(has("isolate"))).unwrap();
        best.regression_test(8).rounds.map_or(1, u64::from)
    };
    assert_eq!(rounds(1.0), 1);
    assert!(rounds(0.2) > 1);
}

#[test]
fn what_never_fails_is_not_shrunk() {
    assert!(shrink(1, |_| 0.0).is_none());
}
