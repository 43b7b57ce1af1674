//! Real programs whose sleeps say what their figures must be.

use serde_json::{Value, json};

use crate::support::{Scratch, text};

fn with_program(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/figures/{name}"));
    scratch
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn parsed(scratch: &Scratch, line: &str) -> Value {
    serde_json::from_str(&scratch.run(line)).unwrap()
}

#[test]
fn a_program_without_messages_loses_nothing_to_communication() {
    let scratch = with_program("no_communication.c");
    scratch.run_undisturbed("rsinst mpicc no_communication.c && mpirun -np 2 ./a.out");
    let figures = &scratch.report().0["efficiencies"];
    assert!(number(&figures["communication"]) > 0.999, "{figures}");
    assert!((number(&figures["openmp"]["parallel"]) - 1.0).abs() < 1e-9);
}

#[test]
fn efficiencies_are_those_of_the_sleeps_whole_and_focused() {
    let scratch = with_program("phases.c");
    let printed =
        scratch.run_undisturbed("rsinst -user mpicc -fopenmp phases.c && mpirun -np 2 ./a.out");
    // About 58%, 100% and 38%.
    for (focus, phases) in [
        ("", ""),
        ("--focus balanced", "balanced"),
        ("--focus skewed", "skewed"),
    ] {
        let (mut lengths, mut work) = ([0.0; 2], 0.0);
        for line in printed.lines().filter(|line| line.starts_with(phases)) {
            let words = Vec::from_iter(line.split(' ').skip(1).map(|w| w.parse::<f64>().unwrap()));
            lengths[words[0] as usize] += words[1];
            work += words[2];
        }
        let expected = work / 4.0 / f64::max(lengths[0], lengths[1]);
        let figures = &scratch.report_of(focus).0["efficiencies"];
        let error = number(&figures["parallel"]) - expected;
        assert!(error.abs() < 0.03, "{focus}: {expected} {figures}");
    }
    assert!(number(&scratch.report().0["metrics"]["recording_paused"]) >= 2.0);
    scratch.run("rsinst check");
}

#[test]
fn starting_teams_is_no_computation() {
    let scratch = with_program("fork_join.c");
    scratch.run("rsinst gcc -O2 -fopenmp fork_join.c && ./a.out");
    let report = scratch.report();
    let own = |name| report.sum(name, "time_exclusive");
    let metrics = &report.0["metrics"];
    let computed = number(&metrics["time"]) - number(&metrics["omp_idle_threads"]);
    let computed = computed - own("omp parallel") - own("omp implicit barrier");
    assert!(
        (number(&metrics["comp"]) - computed).abs() < 1e-6,
        "{metrics}"
    );
    assert!(number(&metrics["omp_team_start"]) > 0.0);
}

#[test]
fn private_copies_are_work_of_their_parallel_region() {
    let scratch = with_program("private_copies.cpp");
    scratch.run("rsinst g++ -O1 -fopenmp private_copies.cpp && ./a.out && rsinst check");
    let report = scratch.report();
    for name in ["Table", "~Table"] {
        assert_eq!(
            report.path_visits(&format!("main > omp parallel > {name}")),
            2,
            "{name}"
        );
    }
    assert!(number(&report.0["metrics"]["time"]) <= 2.0 * number(&report.0["wall_time"]));
}

#[test]
fn the_gate_sees_a_new_build_and_a_failure() {
    let scratch = with_program("gate.c");
    scratch.run(
        "rsinst gcc -DSLEEP=100000 -c gate.c && rsinst gcc gate.o && for i in 1 2 3; do \
         RSINST_OUT=base ./a.out && RSINST_OUT=new ./a.out; done",
    );
    let gate = |line: &str| {
        let output = scratch.attempt(&format!("{line}; rsinst diff base new --fail-above 5%"));
        assert_eq!(output.status.code(), Some(1));
        text(&output.stderr)
    };
    assert_eq!(
        gate("FAIL=1 RSINST_OUT=new ./a.out"),
        "rsinst: run 4 of new failed with exit status 1, which --fail-above counts as a failure. \
         EXPERIMENT@N chooses other runs\n"
    );
    // Only the source changes, and no flag.
    let message = gate(
        "sed -i 's/(SLEEP)/(10 * SLEEP)/' gate.c && rsinst gcc -DSLEEP=100000 -c gate.c && \
         rsinst gcc gate.o && RSINST_LABEL=slow RSINST_OUT=new ./a.out",
    );
    assert!(
        message.starts_with("rsinst: the wall time grew by"),
        "{message}"
    );

    let runs = parsed(&scratch, "rsinst list --json new");
    let column = |key: &str| Value::from_iter((0..5).map(|at| runs["runs"][at][key].clone()));
    assert_eq!(column("exit_status"), json!([0, 0, 0, 1, 0]));
    assert_eq!(column("label"), json!([null, null, null, null, "slow"]));
    let builds = column("build");
    assert!(builds[0].is_string() && builds[0] == builds[3] && builds[3] != builds[4]);
}

#[test]
fn a_library_without_probes_or_build_id_is_part_of_the_build() {
    let scratch = Scratch::new();
    scratch.write("main.c", "int f(void); int main(void) { return f(); }");
    let library = "gcc -shared -fPIC -Wl,--build-id=none f.c -o libf.so";
    scratch.run(&format!(
        "echo 'int f(void) {{ return 0; }}' >f.c && {library} && \
         rsinst gcc main.c -L. -lf -Wl,-rpath,$PWD && ./a.out && ./a.out && \
         echo 'int g;' >>f.c && {library} && ./a.out"
    ));
    let runs = &parsed(&scratch, "rsinst list --json")["runs"];
    assert!(runs[0]["build"] == runs[1]["build"] && runs[1]["build"] != runs[2]["build"]);
}

#[test]
fn a_linear_and_a_quadratic_region_are_told_apart() {
    let scratch = with_program("problem_sizes.c");
    scratch.run_undisturbed(
        "rsinst gcc problem_sizes.c && for n in 3 4 5 6 8 12 18 24; do ./a.out $n & done; wait",
    );
    let growth = &parsed(&scratch, "rsinst diff --json a.out.rsinst")["growth"];
    let formula = |name: &str| {
        let mut regions = growth["regions"].as_array().unwrap().iter();
        regions
            .find(|region| region["name"].as_str().unwrap().starts_with(name))
            .unwrap()["formula"]
            .clone()
    };
    assert_eq!(
        ["linear", "quadratic"].map(formula),
        ["n", "n^2"],
        "{growth}"
    );
}

#[test]
fn the_heap_has_its_peak_and_shares_fit_the_run() {
    let scratch = with_program("resident_memory.c");
    scratch.run("mpicc -O1 resident_memory.c && mpirun -np 2 rsinst run -e MEMLEAK ./a.out");
    let report = scratch.report().0;
    let peak = rsinst_analysis::units::bytes(number(&report["metrics"]["heap_peak"]));
    let view = scratch.run("rsinst report --ranks --metric heap_peak");
    let heading = format!("Metric heap_peak: {peak}, which belongs to no call path");
    assert!(view.lines().any(|line| line == heading), "{view}");

    let notes = report["notes"].as_array().unwrap().iter();
    let mut texts = notes.map(|note| note["text"].as_str().unwrap());
    let share = texts.find_map(|text| text.split_once("% of thread time")?.0.rsplit(' ').next());
    let lived: f64 = (0..2)
        .map(|at| number(&report["process_list"][at]["wall_time"]))
        .sum();
    let expected = 100.0 * number(&report["metrics"]["time"]) / lived;
    assert!((share.unwrap().parse::<f64>().unwrap() - expected).abs() < 0.1);
}

#[test]
fn a_counter_on_a_location_of_its_own_has_its_value() {
    let scratch = with_program("node_metric.c");
    scratch.run("gcc node_metric.c -lopen-trace-format2 && ./a.out");
    let report = scratch.report_of("energy/traces.otf2").0;
    assert_eq!(number(&report["metrics"]["energy"]), 500.0);
}

#[test]
fn a_deeply_bound_plug_in_is_found_as_ever_and_its_blocks_are_followed() {
    let scratch = with_program("deepbind_leak.c");
    scratch.run(
        "mkdir lib && gcc -shared -fPIC -DPLUGIN deepbind_leak.c -o lib/plugin.so && \
         gcc deepbind_leak.c -Wl,--enable-new-dtags,-rpath,'$ORIGIN/lib'",
    );
    for options in ["-e MEMLEAK", "-memory_debug"] {
        scratch.run(&format!("rsinst run {options} ./a.out"));
        let report = scratch.report().0;
        assert_eq!(report["measurement"]["warnings"], serde_json::json!([]));
        assert_eq!(
            number(&report["metrics"]["bytes_leaked"]),
            777.0,
            "{options}"
        );
    }
}
