//! `-a python`.

use super::{below, line_with, path_name};
use crate::support::{Scratch, repository, text};

const DEBIAN: &str = "/usr/bin/python3";
/// Installed by `.ci/setup`.
const CONDA: &str = "target/python/bin/python";

#[test]
fn python_functions_and_lines_take_the_place_of_the_interpreter() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/python/work.py");
    scratch.copy("tests/programs/python/native.c");
    scratch.run("gcc -O2 -g -shared -fPIC native.c -o native.so");
    for python in [DEBIAN.into(), repository(CONDA)] {
        let line = format!(
            "rsinst run -a python -e CPUTIME -e IO {} work.py",
            python.display()
        );
        assert_eq!(scratch.run(&line), "done\n");
        let report = scratch.report();
        let count = report.0["call_paths"].as_array().unwrap().len();
        let paths = Vec::from_iter((0..count).map(|index| path_name(&report, &index.into())));
        let has = |start: &str, end: &str| {
            let found = paths
                .iter()
                .any(|path| path.starts_with(start) && path.ends_with(end));
            assert!(found, "{line}: no `{start} ... {end}` in {paths:#?}");
        };
        has("<module> > main > __init__ > spin > <genexpr>", "");
        has("<module> > main > relax > ", "> crunch");
        has(
            "_bootstrap > _bootstrap_inner > run > background > spin",
            "",
        );
        let has_callback =
            |path: &String| path.ends_with("called_back > spin") && path.contains("> call_back >");
        assert!(paths.iter().any(has_callback), "{paths:#?}");
        assert!(
            !paths.iter().any(|path| path.contains("PyEval")),
            "{paths:#?}"
        );
        assert_eq!(
            below(
                &report,
                "main > <lambda> > größe > write",
                "io_bytes_written"
            ),
            5
        );

        let relax = report.regions("relax").next().unwrap();
        assert_eq!(relax["name"], "Grid.relax");
        assert_eq!(relax["line"], line_with(&scratch, "work.py", "def relax"));
        let mut lines = report.0["lines"].as_array().unwrap().iter();
        let hottest = lines.find(|line| line["file"].as_str().unwrap().ends_with("work.py"));
        assert_eq!(
            hottest.unwrap()["line"],
            line_with(&scratch, "work.py", "the hot line")
        );
    }
}

#[test]
fn mpi_calls_hang_below_python_functions() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/python/ranks.py");
    scratch.run(&format!(
        "mpirun.openmpi -np 2 rsinst run -a python {DEBIAN} ranks.py"
    ));
    let report = scratch.report();
    let paths = report.0["call_paths"]
        .as_array()
        .unwrap()
        .iter()
        .enumerate();
    let barriers = paths.filter(|&(index, _)| {
        let path = path_name(&report, &index.into());
        path.starts_with("<module> > exchange") && path.ends_with("MPI_Barrier")
    });
    assert_eq!(
        barriers
            .map(|(_, path)| path["visits"].as_u64().unwrap())
            .sum::<u64>(),
        10
    );
}

#[test]
fn another_version_is_measured_as_a_c_program_and_says_so() {
    let scratch = Scratch::new();
    let old = "const char *Py_GetVersion(void) { return \"3.5.2 (default)\"; } int main(void) { return 0; }";
    scratch
        .write("old.c", old)
        .run("gcc -rdynamic old.c -o python");
    let output = scratch.attempt("rsinst run -a python ./python");
    let warning = "Python 3.5.2 is not supported";
    assert!(output.status.success() && text(&output.stderr).contains(warning));
    assert!(
        scratch.report().0["measurement"]["warnings"]
            .to_string()
            .contains(warning)
    );
}
