//! `-a python`.

use super::{path_name, python_frames};
use crate::support::{Scratch, text};

const DEBIAN: &str = "/usr/bin/python3";

#[test]
fn python_functions_and_lines_take_the_place_of_the_interpreter() {
    python_frames::check(&Scratch::new(), DEBIAN);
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
