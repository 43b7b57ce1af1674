//! `rsinst analyze`, square's `-T`, and what `report` and `diff` say of a trace.

use std::fs;

use super::{figures, number, run_planted};
use crate::support::{Scratch, text};

/// A scratch folder with a trace of some thousand messages in `steps`.
fn with_steps() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/bench/trace_events.c");
    scratch.run(
        "rsinst mpicc.openmpi -O1 trace_events.c && \
         RSINST_TRACE=1 RSINST_OUT=steps mpirun.openmpi -np 3 ./a.out messages 4000",
    );
    scratch
}

#[track_caller]
fn complaint(scratch: &Scratch, line: &str) -> String {
    let output = scratch.attempt(line);
    assert!(!output.status.success(), "{line}");
    text(&output.stderr)
}

#[test]
fn any_number_of_ranks_of_either_mpi_stores_the_same_result() {
    let scratch = with_steps();
    let direct = figures(scratch.report_of("steps"));
    assert_eq!(direct[2]["messages"], 12_000);
    let mut sums = Vec::new();
    for launcher in ["mpirun.openmpi", "mpirun.mpich"] {
        for ranks in 1..=3 {
            let said = scratch.run(&format!("{launcher} -np {ranks} rsinst analyze steps"));
            assert!(
                said.contains(&format!("3 threads on {ranks} rank")),
                "{said}"
            );
            sums.push(scratch.run("cksum steps/*/waits.analysis && mv steps/*/waits.analysis ."));
        }
    }
    for settings in ["RSINST_ANALYSIS_MEMORY=0", "RSINST_ANALYSIS_MEMORY=1"] {
        sums.push(scratch.run(&format!(
            "{settings} rsinst analyze steps >/dev/null && cksum steps/*/waits.analysis"
        )));
    }
    scratch.run("TMPDIR=/none rsinst analyze steps");
    sums.dedup();
    assert_eq!(sums, [scratch.run("cksum steps/*/waits.analysis")]);

    // Without room for temporary files, only a stored result can give these.
    let stored = scratch
        .run("cp -r steps copy && RSINST_ANALYSIS_MEMORY=0 TMPDIR=/none rsinst report --json copy");
    let stored = crate::support::Report(serde_json::from_str(&stored).unwrap());
    assert_eq!(figures(stored), direct);
}

#[test]
fn damage_and_lack_of_room_are_reported_and_the_rest_is_shown() {
    let scratch = with_steps();
    let cramped = scratch.run("RSINST_ANALYSIS_MEMORY=0 TMPDIR=/none rsinst report steps");
    assert!(cramped.contains("Wait states are left out") && cramped.contains("Hottest regions"));
    assert!(
        complaint(
            &scratch,
            "RSINST_ANALYSIS_MEMORY=0 TMPDIR=/none rsinst analyze steps"
        )
        .contains("Set TMPDIR")
    );
    let said = complaint(&scratch, "mpirun.mpich -np 2 rsinst analyze nowhere");
    assert_eq!(said.matches("rsinst: ").count(), 1, "{said}");
    let said = complaint(
        &scratch,
        "MPICC=mpicc.mpich mpirun.openmpi -np 2 rsinst analyze steps",
    );
    assert!(said.contains("does not work with this launcher"), "{said}");

    assert_eq!(
        complaint(&scratch, "RSINST_ANALYSIS_MEMORY=1G rsinst analyze steps"),
        "rsinst: RSINST_ANALYSIS_MEMORY is \"1G\", not a number of MiB such as 1024\n"
    );

    // What another version has stored is passed over in silence.
    let old = "printf 'RSWAITS\\n%032d' 0 >$(echo steps/run-*)/waits.analysis && rsinst report --json steps";
    let output = scratch.attempt(old);
    assert_eq!(text(&output.stderr), "");
    assert_eq!(scratch.report_of("steps").0["trace"]["messages"], 12_000);

    scratch.run("rsinst analyze steps && truncate -s 20000 $(ls steps/*/*.trace | head -1)");
    let output = scratch.attempt("rsinst report steps");
    assert!(text(&output.stderr).contains("waits.analysis is out of date"));
    assert!(text(&output.stdout).contains("unmatched messages"));
    let trace = &scratch.report_of("steps").0["trace"];
    assert_eq!(trace["truncated_locations"], 1);
    let counts = [
        "messages",
        "unmatched_sends",
        "unmatched_receives",
        "incomplete_collectives",
    ];
    assert!(
        counts.iter().all(|key| number(&trace[key]) > 0.0),
        "{trace}"
    );

    scratch.run("rm $(ls steps/*/*.trace | head -1 | sed 's/trace$/*/')");
    let report = scratch.report_of("steps").0;
    assert_eq!(report["complete"], false);
    let counts = counts.map(|key| number(&report["trace"][key]));
    assert_eq!(counts, [4000.0; 4]);
}

#[test]
fn a_run_without_a_trace_says_how_to_get_one() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int main(void) { return 0; }");
    scratch.run("rsinst gcc a.c && ./a.out");
    for command in [
        "analyze",
        "report --waits",
        "report --metric mpi_latesender",
        "report -T mean",
    ] {
        assert!(complaint(&scratch, &format!("rsinst {command}")).contains("RSINST_TRACE=1"));
    }
    assert!(
        scratch.report().0["metrics"]
            .get("mpi_latesender")
            .is_none()
    );
}

#[test]
fn reports_diffs_and_trace_cubex_hold_the_wait_states() {
    let scratch = Scratch::new();
    run_planted(&scratch, ".openmpi");
    let overview = scratch.run("rsinst report");
    for words in [
        "Wait at barrier",
        "Caused by: delay",
        "Critical path: ",
        "serialisation",
    ] {
        assert!(overview.contains(words), "{overview}");
    }
    let view = scratch.run("rsinst report --waits --match MPI_Ssend");
    let row = view.lines().find(|line| line.starts_with("Late receiver"));
    let words: Vec<_> = row.unwrap().split_whitespace().skip(5).collect();
    assert_eq!(
        words.join(" "),
        "rank 2 rank 0 main > late_receiver > MPI_Ssend"
    );
    assert!(
        scratch
            .run("rsinst report --metric mpi_earlyscan")
            .contains("MPI_Scan")
    );

    scratch.run("RSINST_TRACE=1 mpirun.openmpi -np 3 ./planted");
    let late =
        |arguments: &str| number(&scratch.report_of(arguments).0["metrics"]["mpi_latesender"]);
    let runs = [late("--run 1"), late("--run 2")];
    let diff: serde_json::Value =
        serde_json::from_str(&scratch.run("rsinst diff --json planted.rsinst")).unwrap();
    let change = number(&diff["wait_states"]["mpi_latesender"]["difference"]);
    assert!((change - (runs[1] - runs[0])).abs() < 1e-9);

    let mean = (runs[0] + runs[1]) / 2.0;
    assert!((late("-T mean") - mean).abs() < 1e-9);
    assert!((late("planted.rsinst/trace.cubex") - mean).abs() < 1e-9);
    let anchor = scratch.run("tar xOf planted.rsinst/trace.cubex anchor.xml");
    let place = |name: &str| anchor.find(&format!("<uniq_name>{name}<")).unwrap();
    assert!((place("mpi_point2point")..place("mpi_collective")).contains(&place("mpi_latesender")));
}

#[test]
fn score_p_folders_get_what_square_would_leave() {
    let scratch = Scratch::new();
    run_planted(&scratch, ".openmpi");
    let own = number(&scratch.report().0["metrics"]["mpi_latebroadcast"]);
    scratch.run(
        "rsinst export --format otf2 -o single && touch single/scorep.cfg && mkdir multi && \
         cp -r single multi/a_r1 && cp -r single multi/a_r2 && touch multi/scalasca_run.cfg",
    );
    for (arguments, result) in [
        ("single", "single/trace.cubex"),
        ("-T mean multi", "multi/trace_aggr.cubex"),
    ] {
        for source in [arguments, result] {
            let found = number(&scratch.report_of(source).0["metrics"]["mpi_latebroadcast"]);
            assert!((found - own).abs() < 1e-6, "{source}: {found} {own}");
        }
    }
    scratch.run("rsinst analyze single");
    assert!(fs::exists(scratch.path("single/traces.analysis")).unwrap());
}
