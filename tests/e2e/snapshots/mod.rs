//! All that `rsinst report` shows of the stored samples and of some public reports.
//!
//! After an intended change, run `INSTA_UPDATE=always cargo test --test e2e snapshots` and read the
//! difference with `git diff`.

mod layout;

use std::fmt::Write;

use serde_json::Value;

use crate::support::{Scratch, repository, text};

const ALL_VIEWS: &[&str] = &[
    "",
    "--tree",
    "--tree --depth 2 --metric visits",
    "--tree --match MPI_* --min 5%",
    "--flat",
    "--flat --metric bytes_sent",
    "--callers",
    "--lines",
    "--ranks",
    "--threads",
    "--metrics",
    "--waits",
    "--files",
    "--heap",
    "--overruns",
    "--locks",
];

/// Public reports are large, and their snapshots should not be.
const SHORT_VIEWS: &[&str] = &["", "--flat --min 3%", "--metrics --min 0.1%"];
const SHORT_LISTS: usize = 3;

/// Compares a text with `expected/NAME.snap`.
#[track_caller]
pub fn assert_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("expected");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Each command line with what it printed, on either stream, and its status unless that is 0.
pub fn transcript(scratch: &Scratch, lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut all = String::new();
    for line in lines {
        let line = line.as_ref().trim_end();
        let output = scratch.attempt(&format!("TZ=UTC NO_COLOR=1 {line} 2>&1"));
        writeln!(all, "$ {line}\n{}", text(&output.stdout)).unwrap();
        if !output.status.success() {
            writeln!(all, "({})\n", output.status).unwrap();
        }
    }
    all
}

/// What the page's scripts get. Source text depends on the machine, and is left out.
pub fn page_data(scratch: &Scratch, arguments: &str) -> Value {
    let line = format!("TZ=UTC rsinst report --no-source --html - {arguments}");
    let page = scratch.run(&line);
    let data = page.split_once("id=\"data\">\n").unwrap().1;
    serde_json::from_str(data.lines().next().unwrap()).unwrap()
}

/// All three outputs of the experiment `stored`. Lists in the data are cut after `longest` items.
pub fn assert_outputs(name: &str, scratch: &Scratch, stored: &str, views: &[&str], longest: usize) {
    let lines = views
        .iter()
        .map(|view| format!("rsinst report {stored} {view}"));
    assert_snapshot(&format!("{name}-terminal"), &transcript(scratch, lines));
    let json = scratch.report_of(stored).0;
    assert_snapshot(&format!("{name}-json"), &layout::of(&json, longest));
    let page = page_data(scratch, stored);
    assert_snapshot(&format!("{name}-page"), &layout::of(&page, longest));
    assert_same_words(
        &scratch.run(&format!("rsinst report {stored}")),
        &json,
        &page["overview"],
    );
}

/// The terminal, the JSON and the page have the same findings and notes.
fn assert_same_words(screen: &str, json: &Value, page: &Value) {
    let texts = |data: &Value, lists: &[&str]| {
        let items = lists.iter().flat_map(|list| data[list].as_array().unwrap());
        Vec::from_iter(items.map(|item| item["text"].as_str().unwrap().to_owned()))
    };
    let said = texts(json, &["findings", "notes"]);
    assert_eq!(said, texts(page, &["findings", "firstNotes", "notes"]));
    let unfolded = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    for text in said {
        assert!(unfolded(screen).contains(&unfolded(&text)), "{text}");
    }
}

fn sample(name: &str) {
    let scratch = Scratch::new();
    let folder = repository("tests/samples").join(name);
    scratch.run(&format!("cp -r '{}' .", folder.display()));
    assert_outputs(name, &scratch, name, ALL_VIEWS, usize::MAX);
}

/// The files are others', and so not part of the repository.
fn public(name: &str, path: &str, views: &[&str]) {
    let path = repository("../shared/data").join(path);
    if !path.exists() {
        return eprintln!("skipped: {} is absent", path.display());
    }
    let (scratch, folder) = (Scratch::new(), path.parent().unwrap());
    scratch.run(&format!("cp -r '{}' data", folder.display()));
    let stored = format!("data/{}", path.file_name().unwrap().display());
    assert_outputs(name, &scratch, &stored, views, SHORT_LISTS);
}

#[test]
fn every_stored_sample() {
    let folders = std::fs::read_dir(repository("tests/samples")).unwrap();
    let names = Vec::from_iter(folders.map(|folder| folder.unwrap().file_name()));
    std::thread::scope(|scope| {
        for name in &names {
            scope.spawn(|| sample(name.to_str().unwrap()));
        }
    });
}

#[test]
fn a_hybrid_report_of_score_p() {
    let path = "cubex/scorep9.4-btmz-mpi-omp-badchecksum.cubex";
    public("btmz", path, SHORT_VIEWS);
}

#[test]
fn a_report_with_hardware_counters() {
    let path = "cubex/scorep1.4-kripke-bigendian-papi.cubex";
    public("kripke", path, SHORT_VIEWS);
}

#[test]
fn a_sampled_report() {
    public("cpi", "cubex/scorep7.1-cpi-sampling.cubex", SHORT_VIEWS);
}

#[test]
fn an_analysis_of_scalasca() {
    public("scalasca", "otf2/ping-pong-otf2/trace.cubex", SHORT_VIEWS);
}

#[test]
fn a_trace_of_score_p() {
    let views = ["", "--waits"];
    public("ping-pong", "otf2/ping-pong-otf2/traces.otf2", &views);
}
