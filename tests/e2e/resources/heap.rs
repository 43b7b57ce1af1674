//! `-e MEMLEAK` and `-memory_debug`.

use std::os::unix::process::ExitStatusExt;

use super::{below, built, line_with, metric, path_name};
use crate::support::{Report, Scratch, text};

/// The bytes and blocks that Valgrind finds in use at exit.
fn by_valgrind(scratch: &Scratch) -> [u64; 2] {
    let log = scratch.run("valgrind --log-fd=1 --undef-value-errors=no ./app");
    let line = log.split("in use at exit: ").nth(1).unwrap();
    let words: Vec<_> = line.split(' ').collect();
    [0, 3].map(|at| words[at].replace(',', "").parse().unwrap())
}

/// The same by rsinst, on the call paths that `is_chosen`.
fn leaks(report: &Report, is_chosen: fn(&str) -> bool) -> [u64; 2] {
    let sites = report.0["heap"]["sites"].as_array().unwrap().iter();
    let sites = sites.filter(|site| is_chosen(&path_name(report, &site["call_path"])));
    let sum = |key| sites.clone().map(|site| site[key].as_u64().unwrap()).sum();
    ["bytes_leaked", "blocks_leaked"].map(sum)
}

#[test]
fn leaks_equal_those_of_valgrind_with_any_allocator() {
    for (source, compiler) in [
        ("leaks.c", "gcc -O0"),
        ("leaks.cpp", "g++ -O0 -std=c++17"),
        ("records.f90", "gfortran -O1"),
    ] {
        let scratch = built(source, compiler);
        let (output, expected) = (scratch.run("./app throw"), by_valgrind(&scratch));
        assert!(expected[0] > 0);
        for start in [
            "rsinst run -e MEMLEAK",
            "rsinst run -memory_debug",
            "RSINST_STORAGE=node rsinst run -memory -io -e PTHREAD_WAIT -e CPUTIME",
            "LD_PRELOAD=libjemalloc.so.2 rsinst run -memory",
        ] {
            assert_eq!(scratch.run(&format!("{start} ./app throw")), output);
            let report = scratch.report();
            assert_eq!(leaks(&report, |_| true), expected, "{source}: {start}");
            assert_eq!(metric(&report, "bytes_leaked"), expected[0]);
        }
        // tcmalloc leaks a few blocks of its own while it is loaded.
        scratch.run("LD_PRELOAD=libtcmalloc_minimal.so.4 rsinst run -memory ./app throw");
        let is_programs = |path: &str| {
            ["main", "produce", "records"]
                .iter()
                .any(|s| path.starts_with(s))
        };
        assert_eq!(leaks(&scratch.report(), is_programs), expected, "{source}");
    }
}

#[test]
fn bytes_belong_to_the_paths_and_lines_that_allocated_them() {
    let scratch = built("leaks.c", "gcc -O0");
    scratch.run("rsinst run -e MEMLEAK ./app fork");
    let report = scratch.report();
    assert_eq!(below(&report, "main > lose_plain", "bytes_leaked"), 1000);
    assert_eq!(report.path_visits("main > lose_plain > malloc"), 10);
    assert_eq!(report.path_visits("produce > malloc"), 20_000);
    assert_eq!(below(&report, "odd > churn", "bytes_allocated"), 1000);
    assert_eq!(below(&report, "even > churn", "bytes_allocated"), 2000);
    assert_eq!(below(&report, "produce", "bytes_leaked"), 4);
    assert_eq!(below(&report, "lose_in_child", "bytes_leaked"), 2 << 16);
    assert_eq!(below(&report, "spike", "bytes_allocated"), 8 << 20);
    assert_eq!(below(&report, "spike", "bytes_at_peak"), 8 << 20);
    assert_eq!(below(&report, "produce", "bytes_at_peak"), 0);

    let peak = metric(&report, "heap_peak");
    assert_eq!(below(&report, "", "bytes_at_peak"), peak + (2 << 16));
    let course = report.0["heap"]["processes"][0]["course"]
        .as_array()
        .unwrap();
    let course: Vec<_> = course.iter().map(|part| part.as_u64().unwrap()).collect();
    assert_eq!(course.iter().max(), Some(&peak));

    let line = line_with(&scratch, "leaks.c", "the leaking line");
    let screen = scratch.run("rsinst report --heap");
    let row = screen
        .lines()
        .rfind(|row| row.contains("lose_plain > malloc"));
    assert!(
        row.unwrap().ends_with(&format!("leaks.c:{line}")),
        "{screen}"
    );
}

#[test]
fn a_killed_run_shows_what_was_in_use_and_no_leak() {
    let scratch = built("leaks.c", "gcc -O0");
    assert!(
        !scratch
            .attempt("rsinst run -memory ./app kill")
            .status
            .success()
    );
    let report = scratch.report();
    assert_eq!(below(&report, "lose_plain", "bytes_in_use"), 1000);
    assert!(report.0["metrics"].get("bytes_leaked").is_none());
    let screen = scratch.run("rsinst report");
    assert!(
        screen.contains("Still in use") && !screen.contains("Leaked"),
        "{screen}"
    );
}

#[test]
fn an_overrun_is_named_with_its_allocation() {
    let scratch = built("overrun.c", "gcc -O0");
    let place = |mark| format!("(overrun.c:{})", line_with(&scratch, "overrun.c", mark));
    let (overrun, allocation) = (place("the overrun"), place("the allocation"));
    let run = |words: &[&str]| {
        let mut command = scratch.command("rsinst");
        command.args(["run", "-memory_debug", "./app"]).args(words);
        command
    };

    let clean = run(&["0"]).output().unwrap();
    assert!(clean.status.success() && clean.stderr.is_empty());

    let fatal = run(&["50"]).output().unwrap();
    assert_eq!(fatal.status.signal(), Some(11));
    for message in [text(&fatal.stderr), scratch.run("rsinst report")] {
        assert!(
            message.contains("offset 112 of a block of 100 bytes"),
            "{message}"
        );
        assert!(
            message.contains(&format!("main > fill {overrun}")),
            "{message}"
        );
        assert!(
            message.contains(&format!("make_block > malloc {allocation}")),
            "{message}"
        );
    }

    let handled = run(&["50"]).env("HANDLE", "1").output().unwrap();
    assert_eq!(
        (handled.status.code(), text(&handled.stdout)),
        (Some(11), "handled\n".into())
    );
    assert!(text(&handled.stderr).contains(&overrun));

    let tight = run(&["1"]).env("RSINST_HEAP_TIGHT", "100").output();
    assert!(text(&tight.unwrap().stderr).contains(&overrun));

    // Otherwise one byte stays short of the guard page. The other blocks are more than can have one.
    let slight = run(&["1", "270000"]).output().unwrap();
    assert_eq!(text(&slight.stdout), "survived\n");
    assert!(text(&slight.stderr).contains(&allocation));
    let report = scratch.report();
    let found = &report.0["heap"]["overruns"][0];
    assert_eq!(
        (&found["found_by"], &found["offset"]),
        (&"free".into(), &100.into())
    );
    assert!(path_name(&report, &found["place"]["call_path"]).ends_with("main"));
    assert!(report.0["heap"]["processes"][0]["unguarded_blocks"].as_u64() > Some(0));
}

#[test]
fn an_overrun_in_fortran_is_named_before_its_library_handles_it() {
    let scratch = built("overrun.f90", "gfortran -O0");
    let errors = text(&scratch.attempt("rsinst run -memory_debug ./app").stderr);
    for part in [
        "(overrun.f90:8)",
        "(overrun.f90:6)",
        "Program received signal SIGSEGV",
    ] {
        assert!(errors.contains(part), "{errors}");
    }
}

#[test]
fn the_buffer_of_a_cxx_library_that_is_loaded_late_is_no_leak() {
    let scratch = Scratch::new();
    let host =
        "#include <dlfcn.h>\nint main(void) { return !dlopen(\"libstdc++.so.6\", RTLD_NOW); }";
    scratch
        .write("host.c", host)
        .run("gcc host.c -o app && rsinst run -memory ./app");
    let report = scratch.report();
    assert!(metric(&report, "bytes_allocated") > 0);
    assert_eq!(metric(&report, "bytes_leaked"), 0);
}
