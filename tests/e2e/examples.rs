//! The examples, and the two commands that run them.

use crate::snapshots::assert_snapshot;
use crate::support::{RSINST, Scratch, text};

/// Links the named programs, and rsinst, into a folder that can stand for the whole `PATH`.
fn only_programs(scratch: &Scratch, names: &str) -> String {
    scratch.run(&format!(
        "mkdir bin; for name in {names}; do ln -s $(command -v $name) bin; done"
    ));
    format!("PATH=$PWD/bin {}", shell_words::quote(RSINST))
}

#[test]
fn each_example_has_exact_visits_and_bytes() {
    for (compiler, source, relax) in [
        ("mpicc", "heat.c", "relax"),
        ("mpicxx", "heat.cpp", "heat::Plate::relax()"),
        ("mpif90", "heat.F90", "plate::relax"),
    ] {
        let scratch = Scratch::new();
        scratch.copy(&format!("examples/{source}"));
        scratch.run(&format!(
            "rsinst -strict {compiler} -O2 -fopenmp {source} -o app"
        ));
        scratch.run(&format!("{compiler} -O2 -fopenmp {source} -o plain"));
        let plain = scratch.run("mpirun -np 2 ./plain 10");
        assert_eq!(scratch.run("mpirun -np 2 ./app 10"), plain);
        let report = scratch.report();
        assert_eq!(report.regions("relax").next().unwrap()["name"], relax);
        assert_eq!(report.visits("relax"), 2 * 10);
        assert_eq!(report.path_visits("relax > omp parallel"), 2 * 2 * 10);
        assert_eq!(report.visits("MPI_Sendrecv"), 2 * 2 * 10);
        for bytes in ["bytes_sent", "bytes_received"] {
            assert_eq!(
                report.sum("MPI_Sendrecv", bytes),
                f64::from(2 * 10 * 512 * 8)
            );
        }
    }
}

#[test]
fn the_demo_cures_a_loop_with_one_thread_and_only_a_c_compiler() {
    let scratch = Scratch::new();
    let rsinst = only_programs(&scratch, "gcc as ld");
    let output = scratch.run_undisturbed(&format!("{rsinst} demo kept"));
    let is_fixed = |line: &&str| {
        ["$ ", "pollutant", "The cure"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let story = Vec::from_iter(output.lines().filter(is_fixed));
    assert_snapshot("demo", &story.join("\n"));
    for (run, is_slow) in [(1, true), (2, false)] {
        let report = scratch.report_of(&format!("kept/plume.rsinst@{run}"));
        assert_eq!(
            (&report.0["locations"], report.visits("spread")),
            (&1.into(), 50)
        );
        let mut findings = report.0["findings"].as_array().unwrap().iter();
        assert_eq!(
            findings.any(|finding| finding["kind"] == "strided_loop"),
            is_slow,
            "{output}"
        );
    }
    assert!(text(&scratch.attempt("rsinst demo kept").stderr).contains("kept is not empty"));
}

#[test]
fn the_doctor_finds_all_working_here() {
    let output = Scratch::new().run("rsinst doctor");
    assert_eq!(
        output
            .lines()
            .filter(|line| line.starts_with("works"))
            .count(),
        10,
        "{output}"
    );
}

#[test]
fn the_doctor_says_what_to_install() {
    let scratch = Scratch::new();
    let output = scratch.run(&format!("{} doctor", only_programs(&scratch, "gcc as ld")));
    assert_eq!(
        output
            .lines()
            .filter(|line| line.starts_with("works"))
            .count(),
        3,
        "{output}"
    );
    assert!(output.contains("apt install gfortran") && output.contains("libopenmpi-dev"));
}
