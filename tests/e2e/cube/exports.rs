//! Exports, read back by others' readers. That of folded stacks is tested with their writer.

use std::fs;

use rsinst_model::{Ending, Fidelity};
use serde_json::json;

use super::{TIME, VISITS, assert_close, experiment, hybrid, read_with, refusal, store};
use crate::support::Scratch;

const PPROF_SCHEMA: &str = "/usr/share/gocode/src/github.com/google/pprof/proto";

#[test]
fn pycubexr_reads_the_export_of_a_measured_program() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "volatile int sink;\n__attribute__((noinline)) void work(void) { sink = 1; }\n\
         int main(void) {\n#pragma omp parallel for\nfor (int i = 0; i < 9; i++) work();\n}\n",
    );
    scratch.run("rsinst gcc -fopenmp a.c -o a && ./a && rsinst export --format cubex -o a.cubex");
    let (metrics, found) = (
        &scratch.report().0["metrics"],
        read_with("cubex.py", &scratch, "a.cubex"),
    );
    assert_close(
        &found["totals"]["time"],
        metrics["execution"].as_f64().unwrap(),
    );
    assert_close(
        &found["totals"]["visits"],
        metrics["visits"].as_f64().unwrap(),
    );
    assert_eq!(found["locations"], 2);
    assert!(found["time_by_region"]["!$omp parallel @a.c:4"].is_number());
    let again = scratch.report_of("a.cubex");
    assert_eq!(again.path_visits("main > omp parallel > omp for > work"), 9);
    assert_close(
        &again.0["metrics"]["time"],
        metrics["time"].as_f64().unwrap(),
    );
    assert!(scratch.run("tar tf a.cubex").ends_with("anchor.xml\n"));

    scratch.run("./a");
    assert_eq!(scratch.report_of("-S mean a.rsinst").visits("work"), 9);
}

#[test]
fn a_report_keeps_its_names_and_its_caveats() {
    let scratch = Scratch::new();
    let mut profile = hybrid(1.0, "time");
    profile.processes[1].ending = Ending::Abnormal;
    profile.regions[1].fidelity = Fidelity::Stopped;
    store(&scratch, "a.cubex", &profile);
    let found = read_with("cubex.py", &scratch, "a.cubex");
    assert_close(&found["totals"]["time"], TIME);
    assert_close(
        &found["time_by_region"]["=f<a&b>(char*; \"x\" => ?[31m) 7"],
        28.0,
    );
    let report = scratch.report_of("a.cubex");
    assert_eq!(report.0["complete"], false);
    assert_eq!(
        report.regions("tiny").next().unwrap()["fidelity"],
        "stopped"
    );
}

#[test]
fn pprof_s_schema_reads_the_same_totals() {
    let scratch = experiment();
    let decoded = scratch.run(&format!(
        "rsinst export --format pprof -o a.pb.gz run && gunzip -c a.pb.gz | \
         protoc -I {PPROF_SCHEMA} --decode perftools.profiles.Profile profile.proto"
    ));
    let field = |name: &'static str| {
        decoded
            .lines()
            .filter_map(move |line| line.trim().strip_prefix(name))
    };
    let strings: Vec<_> = field("string_table: ")
        .map(|text| text.trim_matches('"'))
        .collect();
    let named = |name| Vec::from_iter(field(name).map(|at| strings[at.parse::<usize>().unwrap()]));
    assert_eq!(strings[0], "");
    assert_eq!(named("type: "), ["time", "visits", "bytes_sent"]);
    let values: Vec<f64> = field("value: ")
        .map(|value| value.parse().unwrap())
        .collect();
    let totals = [0, 1, 2].map(|column| values.iter().skip(column).step_by(3).sum::<f64>());
    assert_eq!(totals, [TIME * 1e9, VISITS, 200.0]);
    let functions = named("name: ");
    let frames = field("location_id: ").map(|id| functions[id.parse::<usize>().unwrap() - 1]);
    let first_samples: Vec<_> = frames.take(5).collect();
    assert_eq!(
        first_samples,
        ["main", "program", "tiny", "main", "program"]
    );
}

#[test]
fn a_table_adds_up_and_holds_no_formula() {
    let scratch = experiment();
    scratch.run("rsinst export --format csv -o a.csv run");
    let table = read_with("table.py", &scratch, "a.csv");
    let rows = table.as_array().unwrap();
    let total = |column: &str, only_roots: bool| {
        let chosen = rows.iter().filter(|row| !only_roots || row["parent"] == "");
        chosen
            .map(|row| row[column].as_str().unwrap().parse::<f64>().unwrap())
            .sum::<f64>()
    };
    let totals = ["time_exclusive", "visits", "bytes_sent"].map(|column| total(column, false));
    assert_eq!(totals, [TIME, VISITS, 200.0]);
    assert_eq!(total("time_inclusive", true), TIME);
    let sender = rows.iter().find(|row| row["region"] == "MPI_Send").unwrap();
    assert_eq!(sender["call_path"], "program > main > MPI_Send");
    assert!(
        rows.iter()
            .any(|row| row["region"] == "'=f<a&b>(char*; \"x\" => ?[31m) 7")
    );
}

#[test]
fn tau_s_flat_lines_add_up() {
    let scratch = experiment();
    scratch.run("rsinst export --format tau -o tau run");
    let (mut calls, mut time) = (0.0, 0.0);
    for name in ["0.0.0", "0.0.1", "1.0.0", "1.0.1"] {
        let file = fs::read_to_string(scratch.path(format!("tau/profile.{name}"))).unwrap();
        let count: usize = file.split(' ').next().unwrap().parse().unwrap();
        assert_eq!(file.lines().nth(2 + count), Some("0 aggregates"));
        for line in file.lines().skip(2).take(count) {
            let (name, figures) = line[1..].split_once("\" ").unwrap();
            let figures: Vec<f64> = figures
                .split(' ')
                .take(4)
                .map(|n| n.parse().unwrap())
                .collect();
            assert_eq!(name.contains(" => "), line.contains("TAU_CALLPATH"));
            if !name.contains(" => ") {
                calls += figures[0];
                time += figures[2];
            }
        }
    }
    assert_eq!(calls, VISITS);
    assert_close(&json!(time), TIME * 1e6);
    assert!(refusal(&scratch, "rsinst export --format tau -o tau run").contains("already holds"));
}

#[test]
fn hatchet_finds_the_same_totals_in_both_exports() {
    let scratch = Scratch::new();
    // The first has several roots, and the second has one. Both have fractions of microseconds.
    let scale = 1.0 / 7.0;
    store(&scratch, "several.cubex", &hybrid(scale, "bytes_sent"));
    scratch.copy("examples/heat.c").run(
        "rsinst gcc -fopenmp -DWITHOUT_MPI heat.c -o one && ./one 3 && \
         for run in several.cubex one.rsinst; do \
         rsinst export --format tau -o $run.tau $run && rsinst export --format hatchet -o $run.json $run; done",
    );
    let files = "several.cubex.json several.cubex.tau one.rsinst.json one.rsinst.tau";
    let found = read_with("hatchet_totals.py", &scratch, files);
    let metrics = &scratch.report_of("one.rsinst").0["metrics"];
    let measured = ["execution", "visits"].map(|name| metrics[name].as_f64().unwrap());
    for (index, [time, visits]) in [[TIME * scale, VISITS], measured].into_iter().enumerate() {
        let (literal, tau) = (&found[2 * index], &found[2 * index + 1]);
        assert_eq!([&literal["visits"], &tau["visits"]], [visits; 2]);
        for total in ["time", "time_of_roots"] {
            assert_close(&literal[total], time);
            // The root of each of at most four threads is rounded to a microsecond.
            assert!(
                (tau[total].as_f64().unwrap() - time * 1e6).abs() <= 2.0,
                "{tau}"
            );
        }
    }
    assert_eq!(found[0]["bytes_sent"], 200.0);
}

#[test]
fn what_cannot_be_exported_is_refused() {
    let scratch = experiment();
    for (arguments, cause) in [
        ("otf2 -o out", "RSINST_TRACE=1"),
        ("perfetto -o out", "RSINST_TRACE=1"),
        ("csv -o ./run/profile.cubex", "the measurement itself"),
        ("folded -o absent/out", "cannot write absent/out"),
    ] {
        let message = refusal(&scratch, &format!("rsinst export --format {arguments} run"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn no_output_replaces_another_measurement() {
    let scratch = experiment();
    scratch.run("cp -r run other && touch other/scorep.cfg");
    for line in [
        "export --format cubex -o other/profile.cubex run",
        "export --format csv -o other/profile.cubex run",
        "check -o other/profile.cubex run",
        "report --html other/profile.cubex run",
    ] {
        let message = refusal(&scratch, &format!("rsinst {line}"));
        assert!(message.contains("measurement"), "{message}");
    }
    scratch.run("cmp run/profile.cubex other/profile.cubex");
}
