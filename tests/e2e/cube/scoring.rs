//! `rsinst score` and `rsinst check`.

use super::{experiment, hybrid, refusal, store};
use crate::support::{Scratch, text};

/// The mark, if any, the type, `max_buf` and the visits of the row that ends in `name`.
#[track_caller]
fn row(table: &str, name: &str) -> String {
    let line = table
        .lines()
        .find(|line| line.ends_with(&format!("  {name}")));
    let words: Vec<_> = line
        .expect(table)
        .strip_suffix(name)
        .unwrap()
        .split_whitespace()
        .collect();
    words[..words.len() - 3].join(" ")
}

#[test]
fn sizes_follow_the_records_of_each_visit() {
    let scratch = experiment();
    let table = scratch.run("rsinst score -r run");
    assert_eq!(row(&table, "tiny"), "USR 24,000,000 2,000,000");
    assert_eq!(row(&table, "main"), "COM 24 2");
    assert_eq!(row(&table, "MPI_Send"), "MPI 590 20");
    assert_eq!(row(&table, "MPI_Allreduce"), "MPI 330 10");
    assert_eq!(row(&table, "OMP"), "OMP 340 8");
    assert_eq!(row(&table, "ALL"), "ALL 24,001,452 2,000,054");
    let headline = table
        .lines()
        .skip(1)
        .take(3)
        .map(|line| line.rsplit(' ').next().unwrap());
    assert_eq!(headline.collect::<Vec<_>>(), ["46MB", "23MB", "27MB"]);
    assert!(!table.contains('\u{1b}'));
    assert_eq!(
        row(&scratch.run("rsinst score -r -c 2 run"), "main"),
        "COM 83 2"
    );
}

#[test]
fn a_generated_filter_removes_what_it_was_written_for() {
    let scratch = experiment();
    scratch.write("initial_scorep.filter", "# mine\n");
    scratch.run("rsinst score -g run");
    assert_eq!(scratch.run("cat initial_scorep.filter.1"), "# mine\n");
    let table = scratch.run("rsinst score -r -f initial_scorep.filter run");
    assert_eq!(row(&table, "FLT"), "+ FLT 24,000,000 2,000,000");
    assert_eq!(row(&table, "ALL-FLT"), "* ALL 1,452 54");
    assert_eq!(row(&table, "MPI-FLT"), "- MPI 920 30");

    scratch.run("rsinst score -g all run");
    let table = scratch.run("rsinst score -f max_scorep.filter run");
    assert_eq!(row(&table, "ALL-FLT"), "* ALL 1,260 38");

    scratch.run("rsinst score -g timepervisit=0.1 run");
    assert!(!scratch.run("cat initial_scorep.filter").contains("tiny"));
    assert!(refusal(&scratch, "rsinst score -g visit=3 run").contains("visit=3"));
}

#[test]
fn checks_tell_doubtful_figures_from_poor_names() {
    let scratch = Scratch::new();
    let mut profile = hybrid(1.0, "bytes_sent");
    store(&scratch, "good.cubex", &profile);
    assert!(
        scratch
            .run("rsinst check --strict good.cubex")
            .contains("0 failed, 0 with warnings")
    );
    scratch.write(
        "f",
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE tiny SCOREP_REGION_NAMES_END",
    );
    refusal(&scratch, "rsinst check -f f good.cubex");

    profile.regions[1].name = "UNKNOWN".into();
    profile.regions[0].end_line = 3;
    store(&scratch, "names.cubex", &profile);
    assert!(
        scratch
            .run("rsinst check names.cubex")
            .contains("0 failed, 2 with warnings")
    );
    assert!(
        scratch
            .run("rsinst check -l names.cubex")
            .contains("1 with warnings")
    );
    refusal(&scratch, "rsinst check --strict names.cubex");

    (profile.processes[1].threads[0].cells).edit(|cells| cells[0].time = -1.0);
    store(&scratch, "negative.cubex", &profile);
    let output = scratch.attempt("rsinst check negative.cubex");
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stdout).contains("time is -1 in \"main\", process 1, thread 0"));
    scratch.run("rsinst check -x negative.cubex");
}
