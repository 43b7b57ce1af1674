//! Checks that hold for any compiler. The tests of other toolchains use them too.

use crate::support::{Report, Scratch};

pub fn copy(scratch: &Scratch, file: &str) {
    scratch.copy(&format!("tests/programs/rewriting/{file}"));
}

/// Builds a file as two objects, and runs it in a small stack. Returns the profile.
#[track_caller]
pub fn runs_alike_in_halves(
    scratch: &Scratch,
    options: &str,
    compiler: &str,
    file: &str,
) -> Report {
    copy(scratch, file);
    let run = |wrapper: &str| {
        scratch.run(&format!(
            "{wrapper} {compiler} -DFIRST -c {file} -o first.o && {wrapper} {compiler} {file} first.o -o app \
             && ulimit -s 1024 && RSINST_ADAPT=count ./app"
        ))
    };
    assert_eq!(run(""), run(&format!("rsinst -strict {options}")));
    scratch.report()
}

pub fn tail_calls_in_c(scratch: &Scratch, compiler: &str) {
    for options in ["", "-functions=all"] {
        let report = runs_alike_in_halves(scratch, options, compiler, "tail_calls.c");
        for name in ["even", "odd", "ping", "pong", "hop", "skip"] {
            assert_eq!(report.visits(name), 1_000_000, "{name}");
        }
        assert_eq!(report.path_visits("main > run > solve"), 1);
        assert_eq!(report.path_visits("main > ping > pong > ping"), 1);
        // A function that is no longer recorded must still jump.
        scratch.run("ulimit -s 1024 && ./app");
    }
}

pub fn tail_calls_in_cxx(scratch: &Scratch, compiler: &str) {
    let report = runs_alike_in_halves(
        scratch,
        "-functions=all",
        &format!("{compiler} -pthread"),
        "tail_calls.cpp",
    );
    assert_eq!(report.visits("step"), 2_000_000);
    assert_eq!(report.path_visits("main > checked > fail"), 3);
    assert_eq!(report.path_visits("main > recover"), 2);
}

pub fn tail_calls_in_fortran(scratch: &Scratch, compiler: &str) {
    for (options, visits) in [("", 0), ("-functions=all", 1_000_000)] {
        let report = runs_alike_in_halves(scratch, options, compiler, "tail_calls.F90");
        for name in ["even", "odd", "ping", "pong"] {
            assert_eq!(report.visits(name), visits, "{name}");
        }
        assert_eq!(report.path_visits("cycles > run > solve"), 1);
        // A procedure that is no longer recorded must still jump.
        scratch.run("ulimit -s 1024 && ./app");
    }
}

/// No recursive function's frame grows, and each is listed with the reason.
pub fn recursion_keeps_its_frames(scratch: &Scratch, compiler: &str) {
    copy(scratch, "deep_recursion.c");
    let frames = |wrapper: &str| {
        let build = format!("{wrapper} {compiler} -fstack-usage -c deep_recursion.c");
        scratch.run(&format!("{build} && cat deep_recursion.su"))
    };
    let (plain, probed) = (frames(""), frames("rsinst -strict"));
    let listing = scratch.run("rsinst regions deep_recursion.o");
    for name in ["count", "length", "print", "even", "odd", "release"] {
        let size = |frames: &str| -> u64 {
            let (_, rest) = frames.split_once(&format!(":{name}\t")).unwrap();
            rest.split('\t').next().unwrap().parse().unwrap()
        };
        assert!(size(&probed) <= size(&plain), "{name}\n{plain}{probed}");
        let is_listed =
            |line: &str| line.contains(&format!("{name} ")) && line.contains("more stack");
        assert!(listing.lines().any(is_listed), "{name}\n{listing}");
    }
    let output = scratch.run(&format!(
        "rsinst {compiler} deep_recursion.o -o app && ./app 1000"
    ));
    assert_eq!(output, "1000 1000\n");
    assert_eq!(scratch.report().visits("clear"), 1000);
}

/// `c` is a driver that links no C++ library.
pub fn cxx_links_without_its_library(scratch: &Scratch, cxx: &str, c: &str) {
    copy(scratch, "without_library.cpp");
    scratch.write(
        "main.c",
        "void kernel_(void (*)(void));\nstatic void rest(void) {}\nint main(void) { kernel_(rest); }\n",
    );
    scratch.run(&format!(
        "rsinst -strict {cxx} -fPIC -c without_library.cpp -o kernel.o"
    ));
    let library = format!("rsinst {c} -shared -Wl,-z,defs kernel.o -o libkernel.so");
    for link in [
        format!("rsinst {c} main.c kernel.o"),
        format!("rsinst {c} -static main.c kernel.o"),
        format!("{library} && rsinst {c} main.c ./libkernel.so"),
    ] {
        assert_eq!(scratch.run(&format!("{link} -o app && ./app")), "0\n1\n");
        assert_eq!(scratch.report().path_visits("main > kernel_"), 1, "{link}");
    }
    // The handler has no probe, so the region must close itself.
    scratch.run(&format!(
        "{cxx} -DTHROWS -c without_library.cpp -o thrower.o"
    ));
    scratch.write(
        "after.c",
        "__attribute__((noinline)) void after(void) { __asm__(\"\"); }\n",
    );
    scratch.run(&format!("rsinst {c} -c after.c"));
    for inputs in ["kernel.o", "-static kernel.o", "./libkernel.so"] {
        let output = scratch.run(&format!(
            "rsinst {cxx} thrower.o after.o {inputs} -o app && ./app"
        ));
        assert_eq!(output, "0\ncaught\n");
        let report = scratch.report();
        assert_eq!(
            (
                report.visits("after"),
                report.path_visits("kernel_ > after")
            ),
            (1, 0),
            "{inputs}"
        );
    }
}

pub fn untied_tasks_can_poll(scratch: &Scratch, compiler: &str) {
    copy(scratch, "untied_polling.c");
    let line = format!("rsinst -strict {compiler} untied_polling.c && timeout 60 ./a.out");
    assert_eq!(scratch.run(&line), "finished\n");
    assert_eq!(scratch.report().visits("omp task"), 8);
}
