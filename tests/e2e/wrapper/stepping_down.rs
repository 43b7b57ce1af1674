//! When probes cannot be had, the build still works and says so; an interruption leaves nothing.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use super::*;

const PARALLEL_C: &str = "int main(void) {\n#pragma omp parallel\n;\nreturn 0;\n}\n";

/// A folder with `./cc`, a gcc that first runs `action` on any rewritten text that holds `word`.
fn with_compiler(word: &str, action: &str) -> Scratch {
    let script = format!(
        "#!/bin/sh\nfor word; do case $word in *.i) grep -q {word} $word && {{ {action}; }};; esac; done\nexec gcc \"$@\"\n"
    );
    let scratch = scratch_with(&[("a.c", PARALLEL_C), ("cc", &script)]);
    scratch.run("chmod +x cc && mkdir tmp");
    scratch
}

const REFUSE: &str = "echo 'error: not this' >&2; exit 1";

#[test]
fn refused_openmp_probes_leave_the_functions_theirs() {
    let scratch = with_compiler("rsinst1.omp", REFUSE);
    let (status, stderr) = outcome(&scratch, "rsinst ./cc -fopenmp a.c && ./a.out");
    assert_eq!((status, stderr.lines().count()), (Some(0), 1), "{stderr}");
    assert!(
        stderr.contains("a.c: compiled with fewer probes") && stderr.contains("not this"),
        "{stderr}"
    );
    assert_eq!(
        (probed(&scratch, "a.out"), scratch.report().visits("main")),
        (vec!["main".into()], 1)
    );
    assert!(
        scratch
            .run("rsinst regions a.out")
            .contains("left out: the compiler refused")
    );
}

#[test]
fn a_file_without_any_probe_still_builds_and_is_listed() {
    for flags in ["", "-g -gsplit-dwarf"] {
        let scratch = with_compiler("rsinst", REFUSE);
        let (status, stderr) = outcome(
            &scratch,
            &format!("rsinst ./cc -fopenmp {flags} -c a.c && gcc -fopenmp a.o && ./a.out"),
        );
        assert_eq!((status, stderr.lines().count()), (Some(0), 1), "{stderr}");
        assert!(stderr.contains("a.c: compiled without probes"), "{stderr}");
        let listed = regions(&scratch, "a.o");
        assert!(listed.len() > 1 && listed.iter().all(|region| region["omitted"].is_string()));
    }
}

#[test]
fn strict_makes_a_step_down_an_error_without_an_object() {
    let scratch = with_compiler("rsinst1.omp", REFUSE);
    let (status, stderr) = outcome(&scratch, "rsinst -strict ./cc -fopenmp -c a.c");
    assert!(
        status == Some(1) && stderr.contains("error: a.c") && stderr.contains("-strict"),
        "{stderr}"
    );
    assert!(!scratch.path("a.o").exists());
}

#[test]
fn a_compiler_that_is_killed_kills_the_wrapper_alike() {
    let scratch = scratch_with(&[("a.c", WORK_C), ("cc", "#!/bin/sh\nkill -USR1 $$\n")]);
    scratch.run("chmod +x cc");
    let status = scratch
        .command("rsinst")
        .args(["./cc", "-c", "a.c"])
        .status()
        .unwrap();
    assert_eq!(status.signal(), Some(10));
}

#[test]
fn an_interruption_leaves_no_file_and_no_process() {
    for (flags, signal) in [(&[][..], 15), (&["-gsplit-dwarf"], 1)] {
        let half_done = "for last; do :; done; echo half > $last; sleep 300 & echo $! > started.new; mv started.new started; wait";
        let scratch = with_compiler("rsinst", half_done);
        let mut command = scratch.command("env");
        command
            .args(["--default-signal", "rsinst", "./cc", "-c", "a.c"])
            .args(flags);
        let mut wrapper = command.env("TMPDIR", scratch.path("tmp")).spawn().unwrap();
        while !scratch.path("started").exists() {
            assert_eq!(wrapper.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(10));
        }
        scratch.run(&format!("kill -{signal} {}", wrapper.id()));
        assert_eq!(wrapper.wait().unwrap().signal(), Some(signal));
        assert!(!scratch.path("a.o").exists());
        assert_eq!(
            scratch.run("ls -A tmp; cat /proc/$(cat started)/cmdline 2>/dev/null; true"),
            ""
        );
    }
}

#[test]
fn deeply_nested_source_compiles() {
    let source = format!(
        "int main(void) {{ {} {} return 0; }}\n",
        "{".repeat(5000),
        "}".repeat(5000)
    );
    let (status, stderr) = outcome(
        &scratch_with(&[("a.c", &source)]),
        "rsinst gcc a.c && ./a.out",
    );
    assert!(status == Some(0) && stderr.lines().count() <= 1, "{stderr}");
}

#[test]
fn a_macro_that_only_compiling_defines_keeps_its_effect() {
    let source = "#pragma GCC optimize(\"O2\")\nint main(void) {\n#ifdef __OPTIMIZE__\nreturn 7;\n#endif\n}\n";
    let scratch = scratch_with(&[("a.c", source)]);
    assert_eq!(outcome(&scratch, "rsinst gcc a.c && ./a.out").0, Some(7));
}

#[test]
fn clangs_source_coverage_describes_the_original() {
    let scratch = scratch_with(PROGRAM);
    let flags = "-fprofile-instr-generate -fcoverage-mapping -c main.c";
    let (status, stderr) = outcome(&scratch, &format!("rsinst clang {flags}"));
    assert!(
        status == Some(0) && stderr.contains("main.c: compiled without probes: -fcoverage-mapping"),
        "{stderr}"
    );
    assert!(probed(&scratch, "main.o").is_empty());
}
