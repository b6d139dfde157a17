//! `report.html` as a browser shows it.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;
use usurp::report::{publish, publish_sweep};
use usurp::results::SweepSummary;

use crate::files::assert_in_order;
use crate::story::{Story, broken, healthy, nasty_run, run, settings};

/// Opens the report in `folder`, runs `actions` in it, and returns the text of `expression`.
fn evaluate(folder: &Path, actions: &str, expression: &str) -> String {
    let scratch = tempdir().unwrap();
    let probe = format!(
        "<script>const $ = (selector) => document.querySelector(selector);
         const texts = (s) => [...document.querySelectorAll(s)].map((e) => e.textContent).join('|');
         {actions};
         document.body.appendChild(document.createElement('output')).textContent = `${{{expression}}}`;</script></body>"
    );
    let page = scratch.path().join("page.html");
    fs::write(
        &page,
        fs::read_to_string(folder.join("report.html")).unwrap().replace("</body>", &probe),
    )
    .unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"])
        .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
        .args(["--enable-logging=stderr", "--window-size=1280,800", "--dump-dom"])
        .args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", scratch.path().join("profile").display()))
        .arg(&page)
        .output()
        .expect("chromium is on PATH");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(!log.contains(":CONSOLE"), "the page complained:\n{log}");
    let dom = String::from_utf8(output.stdout).unwrap();
    let result = dom.split_once("<output>").and_then(|(_, rest)| rest.rsplit_once("</output>"));
    result.unwrap_or_else(|| panic!("no result:\n{log}")).0.to_owned()
}

#[test]
#[ignore = "needs Chromium"]
fn a_violation_links_to_its_moment_with_the_logs_around_it() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[broken(), healthy(), broken()]);
    fs::write(run.trial_path(3).join("n3.log"), "    441000 counting votes\n").unwrap();
    publish(&run).unwrap();
    let shown = evaluate(
        run.path(),
        "document.querySelectorAll('.violation a')[1].click()",
        "texts('.histogram text, .curves .alarm, #trials [aria-pressed=true], #timeline text, #excerpt td')",
    );
    assert_in_order(
        &shown,
        &[
            "all faults: 3 samples",
            "bound 2 s",
            "trial 3: invalid",
            "round|no leader|n1|n2|n3",
            "paused",
            "✕ one-leader-per-term",
            "n3.log|counting votes",
        ],
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_timeline_zooms_and_tells_more_on_hover() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[healthy()]);
    publish(&run).unwrap();
    let actions = "
        const width = () => $('#timeline rect.recovery').width.baseVal.value;
        const before = width();
        $('[aria-label=\"Zoom in\"]').click();
        $('#timeline rect.paused').dispatchEvent(new PointerEvent('pointermove', { bubbles: true }))";
    let shown =
        evaluate(run.path(), actions, "[(width() / before).toFixed(1), $('#tip').textContent]");
    assert_eq!(shown, "1.8,n1: leader in term 1, paused\n0.2 s to 0.41 s (210 ms)");
}

#[test]
#[ignore = "needs Chromium"]
fn a_stale_read_is_drawn_with_the_write_that_it_missed() {
    let mut story = Story::with_checks(&["linearizable"]);
    story.operation(1, "write", 1).round("a", 200_000);
    story.operation(1, "write", 2).operation(2, "read", 1);
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[story.end()]);
    publish(&run).unwrap();
    let actions = "for (const _ of [1, 2]) $('[aria-label=\"Zoom out\"]').click()";
    let operations = "[...document.querySelectorAll('.operation')].map((span) => tips.get(span))";
    let shown = evaluate(
        run.path(),
        actions,
        &format!("[texts('h2'), {operations}, texts('#timeline text')]"),
    );
    assert_in_order(
        &shown,
        &["First write", "Operation latency", "write k = 2", "read k = 1", "Latency of"],
    );
}

#[test]
#[ignore = "needs Chromium"]
fn text_from_nodes_is_shown_and_never_run() {
    let results = tempdir().unwrap();
    let run = nasty_run(results.path());
    publish(&run).unwrap();
    let shown = evaluate(run.path(), "", "[document.images.length, texts('#excerpt .log td')]");
    assert_in_order(&shown, &["0,0.700000 s|n1.log|", "&lt;img src=x onerror="]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_sweep_overlays_its_runs() {
    let results = tempdir().unwrap();
    let runs = [healthy(), broken()].map(|history| {
        let run = run(results.path(), &settings(), &[history]);
        let summary = publish(&run).unwrap();
        (run, summary)
    });
    let sweep = SweepSummary::of(&"timeout=<b>,1s-2s".parse().unwrap(), runs.into());
    publish_sweep(&sweep, results.path()).unwrap();
    let curves = "document.querySelectorAll('.curves polyline').length";
    let shown =
        evaluate(results.path(), "", &format!("[texts('h1 strong, .chips button'), {curves}]"));
    assert_eq!(shown, "Invalid|&lt;b&gt;|1s-2s,2");
}
