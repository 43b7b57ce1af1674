//! The wrapper's own options and errors.

use super::*;

#[test]
fn a_wrong_command_gets_its_status_and_one_line() {
    let scratch = scratch_with(PROGRAM);
    for (line, status, word) in [
        ("rsinst -mode=cuda gcc -c main.c", 44, "cuda"),
        ("RSINST_MODE=x rsinst gcc -c main.c", 44, "unknown mode"),
        ("rsinst", 22, "no compiler"),
        ("rsinst -mode=mpi", 22, "no compiler"),
        ("rsinst -O2 -c main.c", 22, "no compiler"),
        ("rsinst no-such-cc -c main.c", 127, "no-such-cc"),
        ("rsinst ccache no-such-cc -c main.c", 127, "no-such-cc"),
        ("rsinst ./main.c", 126, "main.c"),
        ("rsinst -O2 gcc -c main.c", 2, "-O2"),
        (
            "rsinst -functions=some gcc -c main.c",
            2,
            "auto, all and none",
        ),
        ("rsinst -disable=atomics gcc -c main.c", 2, "atomics"),
    ] {
        let (code, stderr) = outcome(&scratch, line);
        assert_eq!(
            (code, stderr.lines().count()),
            (Some(status), 1),
            "{line}\n{stderr}"
        );
        assert!(stderr.contains(word), "{line}\n{stderr}");
    }
    assert!(!scratch.path("main.o").exists());
}

#[test]
fn help_and_version_are_rsinsts_own() {
    let scratch = Scratch::new();
    let help = scratch.run("rsinst --help");
    assert!(help.contains("-functions=") && help.contains("regions"));
    assert!(scratch.run("rsinst --version").starts_with("rsinst "));
}

#[test]
fn mode_none_builds_the_plain_program() {
    scratch_with(PROGRAM)
        .run("rsinst -mode=NONE gcc main.c work.c -o 1 && gcc main.c work.c -o 2 && cmp 1 2");
}

#[test]
fn functions_and_constructs_can_be_chosen() {
    let source =
        "int tiny(void) { return 1; }\nint main(void) {\n#pragma omp critical\ntiny();\n}\n";
    let scratch = scratch_with(&[("a.c", source)]);
    for (options, has) in [
        ("", [false, true, true]),
        ("--functions=all", [true, true, true]),
        ("-functions=none", [false, false, true]),
        ("-pdt -disable critical --", [false, true, false]),
    ] {
        scratch.run(&format!(
            "RSINST_OPTIONS='{options}' rsinst gcc -fopenmp -c a.c"
        ));
        let names = probed(&scratch, "a.o");
        assert_eq!(
            ["tiny", "main", "omp critical"].map(|name| names.contains(&name.into())),
            has,
            "{options}"
        );
    }
}

#[test]
fn a_dry_run_prints_and_runs_nothing() {
    let scratch = scratch_with(&[PROGRAM, &[("my-cc", "#!/bin/sh\ntouch ran\n")]].concat());
    let printed =
        scratch.run("chmod +x my-cc && rsinst -dry-run ./my-cc '-DA=a b' main.c work.c -o app");
    assert!(printed.lines().all(
        |line| line.starts_with("./my-cc ") && line.contains("'-DA=a b'")
            || line.contains("cpp-output")
    ));
    assert!(
        printed.lines().last().unwrap().contains("librsinst.a"),
        "{printed}"
    );
    assert_eq!(files_below(&scratch.path("")).len(), 3);
}

#[test]
fn kept_sources_are_announced_and_may_lack_markers() {
    let scratch = scratch_with(&[
        ("a.c", "#include <stdio.h>\nint main(void) { return 0; }\n"),
        ("a.f", "      end\n"),
    ]);
    for compile in ["gcc -c a.c", "gfortran -c a.f"] {
        for (options, has_markers) in [("-keep", true), ("-optKeepFiles -nosrc", false)] {
            let (_, stderr) = outcome(
                &scratch,
                &format!("TMPDIR=$PWD rsinst -strict {options} {compile}"),
            );
            let kept =
                fs::read_to_string(stderr.trim_end().split_once("kept as ").unwrap().1).unwrap();
            assert!(kept.contains("link_with_rsinst_"));
            assert_eq!(
                kept.lines().any(|line| line.starts_with("# ")),
                has_markers,
                "{compile} {options}"
            );
        }
    }
}

#[test]
fn ignored_options_get_a_note() {
    let (status, stderr) = outcome(
        &scratch_with(PROGRAM),
        "rsinst -nodecl -optPdtCOpts=-x gcc -c main.c",
    );
    assert_eq!(
        (status, stderr.matches("ignored").count()),
        (Some(0), 2),
        "{stderr}"
    );
}

#[test]
fn a_compiler_is_asked_about_itself_once() {
    let script = "#!/bin/sh\necho \"$@\" >> calls\nexec gcc \"$@\"\n";
    let scratch = scratch_with(&[PROGRAM, &[("my-cc", script)]].concat());
    let calls = scratch.run("chmod +x my-cc; export RSINST_CACHE=cache; rsinst ./my-cc -c main.c && rsinst ./my-cc -c work.c && cat calls");
    assert_eq!(
        (
            calls.matches("--version").count(),
            calls.matches("work.").count()
        ),
        (1, 3),
        "{calls}"
    );
}

#[test]
fn a_command_is_wrapped_once_however_often_rsinst_appears() {
    let scratch = scratch_with(PROGRAM);
    scratch.run("rsinst links bin && rsinst links bin && test -L bin/rsinst-mpif90 && test ! -e bin/rsinst-gcc-ar");
    for compiler in [
        "rsinst rsinst gcc",
        "rsinst bin/rsinst-gcc",
        "OMPI_CC='rsinst gcc' rsinst mpicc",
    ] {
        scratch.run(&format!("{compiler} main.c work.c && ./a.out"));
        assert_eq!(scratch.report().visits("main"), 1, "{compiler}");
    }
}

#[test]
fn links_replace_no_file() {
    let scratch = scratch_with(&[("bin/rsinst-gcc", "mine")]);
    let (status, stderr) = outcome(&scratch, "rsinst links bin gcc");
    assert!(
        status == Some(1) && stderr.contains("is not a link"),
        "{stderr}"
    );
    assert_eq!(scratch.run("cat bin/rsinst-gcc"), "mine");
}

#[test]
fn a_program_that_is_no_compiler_runs_once_and_hides_no_inner_rsinst() {
    let script = "#!/bin/sh\necho \"$@\"\nrsinst gcc -c main.c\n";
    let scratch = scratch_with(&[PROGRAM, &[("build", script)]].concat());
    assert_eq!(scratch.run("chmod +x build && rsinst ./build all"), "all\n");
    assert_eq!(probed(&scratch, "main.o"), ["main"]);
}
