//! What `-a python` must show with each version of Python, whose interpreters keep their frames differently.

use super::queries::{below, line_with, path_name};
use crate::support::Scratch;

pub fn check(scratch: &Scratch, python: &str) {
    scratch.copy("tests/programs/python/work.py");
    scratch.copy("tests/programs/python/native.c");
    scratch.run("gcc -O2 -g -shared -fPIC native.c -o native.so");
    let line = format!("rsinst run -a python -e CPUTIME -e IO {python} work.py");
    assert_eq!(scratch.run_undisturbed(&line), "done\n");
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
    assert_eq!(relax["line"], line_with(scratch, "work.py", "def relax"));
    let mut lines = report.0["lines"].as_array().unwrap().iter();
    let hottest = lines.find(|line| line["file"].as_str().unwrap().ends_with("work.py"));
    assert_eq!(
        hottest.unwrap()["line"],
        line_with(scratch, "work.py", "the hot line")
    );
}
