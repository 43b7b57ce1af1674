//! The user sees exactly the original's messages and exit status.

use super::*;

/// Each source with flags for it, and a word that the plain compiler prints, if it prints any.
#[track_caller]
fn assert_same_messages(compilers: &[&str], name: &str, cases: &[(&str, &str, &str)]) {
    for compiler in compilers {
        for (source, flags, word) in cases {
            let line = format!("$W {compiler} {flags} -c {name} -o out.o");
            let (scratch, trace) = compare(&[(name, source)], &line);
            assert_eq!(
                trace.stderr.is_empty(),
                word.is_empty(),
                "{line}\n{}",
                trace.stderr
            );
            assert!(trace.stderr.contains(word), "{line}\n{}", trace.stderr);
            if trace.status == Some(0) {
                assert_eq!(probed(&scratch, "out.o"), ["f"], "{line}");
            }
        }
    }
}

#[test]
fn a_wrong_flag_is_reported_once_beside_other_operands() {
    let files = [("a.c", "int f(void) { return 1; }\n"), ("b.s", "")];
    for compiler in ["gcc", "clang"] {
        for rest in ["a2", "b.s"] {
            let (_, trace) = compare(&files, &format!("$W {compiler} -c a.c -fnosuch {rest}"));
            assert_eq!(trace.stderr.matches("-fnosuch").count(), 1);
        }
    }
    let (scratch, _) = compare(&files, "$W gcc -c a.c a2");
    assert_eq!(probed(&scratch, "a.o"), ["f"]);
}

#[test]
fn invalid_code_gets_the_compilers_errors() {
    assert_same_messages(
        &["gcc", "clang"],
        "a.c",
        &[
            ("int f(void) { return 1 + ; }\n", "", "error"),
            (
                "#include \"missing.h\"\nint f(void) { return 1; }\n",
                "-MD",
                "missing.h",
            ),
            ("#error stop\nint f(void) { return 1; }\n", "", "stop"),
            ("int f(int x) { int x = 1; return x; }\n", "", "error"),
            (
                "int f(void) { __asm__(\"no_such_instruction\"); return 1; }\n}\n",
                "",
                "error",
            ),
            (
                "int f(void) { return 1; }\n",
                "-fno-such-flag",
                "-fno-such-flag",
            ),
        ],
    );
}

#[test]
fn what_a_probes_block_or_a_split_directive_would_excuse_is_an_error() {
    let with_directive = |directive: &str, statement: &str| {
        format!("void f(int i, int x) {{\n#pragma omp {directive}\n{statement}\n}}\n")
    };
    let counting = "for (i = 0; i < 9; i++) x++;";
    let sources = [
        "int f(int x) { int x = 1; if (x) return 0; return f(x - 1); }\n".into(),
        "typedef int T; int f(int x) { T(x); if (x) return 0; return f(x - 1); }\n".into(),
        "void f(int x) { if (x)\n#pragma omp barrier\n}\n".into(),
        with_directive("parallel for shared(x) private(x)", counting),
    ];
    let cases = sources
        .each_ref()
        .map(|source| (&**source, "-fopenmp", "error"));
    assert_same_messages(&["g++", "clang++"], "a.cpp", &cases);
    let shares_counter = with_directive("parallel for shared(i)", counting);
    let cases = [
        &*shares_counter,
        "void f(int x) try { int x; } catch (...) {}\n",
    ];
    assert_same_messages(
        &["clang++"],
        "a.cpp",
        &cases.map(|source| (source, "-fopenmp", "error")),
    );
    let declaration = with_directive("parallel", "int y;");
    assert_same_messages(&["gcc"], "a.c", &[(&declaration, "-fopenmp", "error")]);
    let ends_loop = "subroutine f\ndo 10 i = 1, 2\n10 end\n";
    assert_same_messages(
        &["gfortran"],
        "a.f90",
        &[(ends_loop, "-std=legacy", "Error")],
    );
}

#[test]
fn a_silent_source_goes_through_the_front_end_once() {
    let parallel = "int f(int n) { int s = 0;\n#pragma omp parallel for reduction(+: s)\n\
        for (int i = 0; i < n; i++) s += i;\nreturn s; }\n";
    let scratch = scratch_with(&[
        ("a.c", parallel),
        ("a.cpp", parallel),
        ("a.f90", "subroutine f\ncall g\nend\n"),
        ("data.f90", "module m\ninteger n\nend\n"),
    ]);
    for command in [
        "gcc -Wall -Wextra -fopenmp -MMD -MP -c a.c",
        "g++ -Wall -fopenmp -MD -MT a.o -MF a.o.d -c a.cpp",
        "clang -Wall -fopenmp -MD -c a.c",
        "gfortran -Wall -c a.f90",
        "gfortran -c data.f90",
    ] {
        let (status, commands) = outcome(&scratch, &format!("rsinst -v -functions=all {command}"));
        let parses = commands.lines().filter(|line| !line.contains(" -E "));
        assert_eq!((status, parses.count()), (Some(0), 1), "{commands}");
    }
}

#[test]
fn clangs_warnings_about_comments_and_packing_are_kept() {
    let documented = "/** \\param y a number */\nint f(int x) { return x; }\n";
    let cases = [(documented, "-Wdocumentation", "parameter 'y'")];
    assert_same_messages(&["clang"], "a.c", &cases);
    let files = [
        ("a.h", "#pragma pack(1)\n"),
        ("a.c", "#include \"a.h\"\nint f(int x) { return x; }\n"),
    ];
    let (_, trace) = compare(&files, "$W clang -c a.c");
    assert!(trace.stderr.contains("-Wpragma-pack"));
}

#[test]
fn a_script_that_makes_warnings_errors_keeps_its_verdict() {
    let files = [
        (
            "a.c",
            "void f(int *x)\n{\n\tif (*x)\n\t\tx[1]++;\n\t\tx[2]++;\n}\n",
        ),
        ("cc", "#!/bin/sh\nexec gcc -Wall -Werror \"$@\"\n"),
    ];
    let (_, trace) = compare(&files, "chmod +x cc && $W ./cc -c a.c");
    assert_eq!(trace.status, Some(1));
}

#[test]
fn warnings_that_preprocessing_would_hide_or_add_are_the_originals() {
    let indented = "void f(int *x)\n{\n\tif (*x)\n\t\tx[1]++;\n\t\tx[2]++;\n}\n";
    let by_pragma =
        format!("#pragma GCC diagnostic error \"-Wmisleading-indentation\"\n{indented}");
    let beside_another = indented.replace("{\n", "{ int unused;\n");
    let falls = "int f(int x) {\nswitch (x) {\ncase 1: x++;\n/* fall through */\ncase 2: x++;\n}\nreturn x;\n}\n";
    let macros =
        "#define SAME(a, b) ((a) == (b))\nint f(int x) { if (SAME(x, 1)) return 2; return 0; }\n";
    assert_same_messages(
        &["gcc", "clang"],
        "a.c",
        &[
            (indented, "-Wall -Werror", "misleading"),
            (indented, "-Werror=misleading-indentation", "misleading"),
            (&by_pragma, "", "misleading"),
            (&beside_another, "-Wall", "misleading"),
            ("#if UNSET\n#endif\nvoid f(void) {}\n", "-Wundef", "UNSET"),
            ("void f(int x) { x + 1; }\n", "-Wall", "unused-value"),
            (falls, "-Wall -Wextra -Werror", ""),
            (
                macros,
                "-Wall -Wextra -Werror -pedantic-errors -Iunused",
                "",
            ),
            (
                "#warning mind\n#define UNUSED\nint f(void) { return 1; }\n",
                "-Wunused-macros",
                "mind",
            ),
            (
                "int f(void) { int x; return 1; }\n",
                "-Wall -fdiagnostics-color=always",
                "unused",
            ),
        ],
    );
}

#[test]
fn what_only_a_full_compilation_finds_is_shown() {
    let unset = "int f(int *p) { int x; return x + *p; }\n";
    let unlisted = "void f(int x) {\n#pragma omp parallel default(none)\nx++;\n}\n";
    let looping = "void f(float *restrict a) { for (int i = 0; i < 64; i++) a[i] *= 2; }\n";
    assert_same_messages(
        &["gcc"],
        "a.c",
        &[
            (unset, "-O2 -Wall", "uninitialized"),
            (unset, "-O2 -Werror=uninitialized", "uninitialized"),
            (unlisted, "-fopenmp", "not specified"),
            (looping, "-O3 -fopt-info-vec", "vectorized"),
            (
                "int f(int x) { return x; }\n",
                "-O2 -Wsuggest-attribute=const",
                "candidate",
            ),
        ],
    );
    assert_same_messages(
        &["clang"],
        "a.c",
        &[
            (WORK_F, "-lm", "unused"),
            (WORK_F, "-Wa,--noexecstack -Werror", ""),
        ],
    );
}

#[test]
fn a_warning_that_only_preprocessed_text_draws_costs_no_second_compilation() {
    let excused = "int f(int x) {\nswitch (x) {\ncase 1: x++; /* FALLTHROUGH */ case 2: x++;\n\
        #if 1\n#endif\n// falls through\n\n/* to here */\ndefault: x++;\n}\nreturn x;\n}\n";
    let in_macro = "#define SAME(a, b) ((a) == (b))\nint f(int x) { return SAME(x, x); }\n";
    for source in [excused, in_macro] {
        let scratch = scratch_with(&[("a.c", source)]);
        let (status, commands) = outcome(&scratch, "rsinst -v gcc -Wall -Wextra -O2 -c a.c");
        let compiles = |line: &&str| line.contains(" -c") && !line.contains("-fsyntax-only");
        assert_eq!(status, Some(0));
        assert!(!commands.contains("warning"), "{commands}");
        assert_eq!(commands.lines().filter(compiles).count(), 1, "{commands}");
    }
}

#[test]
fn a_comment_excuses_only_the_fall_that_it_would() {
    let switch = |between: &str| {
        format!(
            "int f(int x) {{\nswitch (x) {{\ncase 1: x++;\n{between}\ncase 2: x++;\n}}\nreturn x;\n}}\n"
        )
    };
    let (vague, early) = (switch("/* it falls */"), switch("/* fall through */\nx--;"));
    let cases = [
        (
            &*switch("/* fall through */\n#if 1\n#endif"),
            "-Wextra",
            "fall through",
        ),
        (&*vague, "-Wextra", "fall through"),
        (&*early, "-Wextra", "fall through"),
        (
            &switch("/* fall through */"),
            "-Wimplicit-fallthrough=5",
            "fall through",
        ),
    ];
    assert_same_messages(&["gcc"], "a.c", &cases);
}

const WORK_F: &str = "int f(int x) { return x; }\n";

#[test]
fn fortran_messages_are_the_originals() {
    let long_line = format!("subroutine f(x)\nx = 1{}+ 2\nend\n", " ".repeat(140));
    assert_same_messages(
        &["gfortran", "flang-new-19"],
        "a.f90",
        &[("subroutine f(x)\nx = = 1\nend\n", "", "a.f90:2")],
    );
    assert_same_messages(
        &["gfortran"],
        "a.f90",
        &[
            (
                "subroutine f(x)\nreal x, y\nx = 1\nend\n",
                "-Wall",
                "Unused",
            ),
            (
                "subroutine f(x)\nreal x\nx = 1\nend\n",
                "-Wall -Wextra -Werror -std=f2008 -pedantic",
                "",
            ),
            (&long_line, "", "truncated"),
        ],
    );
}

#[test]
fn several_sources_report_in_order_and_once() {
    let files = [
        ("bad.c", "int f(void) { return ; ; + }\n"),
        ("warns.c", "#warning mind\n"),
        ("work.c", WORK_C),
    ];
    for line in [
        "$W gcc -c bad.c warns.c work.c",
        "$W clang warns.c bad.c work.c -o app",
        "$W gcc -fno-such-flag -c warns.c work.c",
        "$W gcc -c work.c missing.c",
        "$W gcc -c work.c warns.c -o one.o",
        "$W gcc -c work.c -o no/such/folder.o 2>/dev/null",
        "$W gcc work.c -o work.c",
    ] {
        assert_eq!(compare(&files, line).1.status, Some(1), "{line}");
    }
}

#[test]
fn a_linker_error_appears_once() {
    let scratch = scratch_with(PROGRAM);
    let (status, stderr) = outcome(
        &scratch,
        "rsinst gcc -Dwork=absent -Dmain=main -O2 main.c -o app",
    );
    assert_eq!(status, Some(1));
    assert_eq!(stderr.matches("ld returned 1").count(), 1, "{stderr}");
    assert!(stderr.contains("undefined reference to `absent'") && !stderr.contains("rsinst:"));
    assert!(!scratch.path("app").exists());
}

#[test]
fn a_terminal_gets_its_colours() {
    let files = [("a.c", "int f(void) { int x; return 1; }\n")];
    let (_, trace) = compare(
        &files,
        "TERM=xterm script -qec \"$W gcc -Wall -c a.c\" /dev/null",
    );
    assert!(
        trace.stdout.contains("\x1b[") && trace.stdout.contains("unused"),
        "{trace:?}"
    );
}

#[test]
fn dependency_files_are_identical() {
    let files = [
        (
            "src/my main.c",
            "#include \"a.h\"\n#include <stdio.h>\nint main(void) { return A; }\n",
        ),
        ("src/a.h", "#define A 0\n"),
        ("obj/keep", ""),
    ];
    for compiler in ["gcc", "clang"] {
        for flags in [
            "-MD -c",
            "-MMD -MP -c -o obj/x.o",
            "-MD -MT 'a $b' -MQ 'c $d' -MF obj/other.d -c -o obj/x.o",
            "-MMD -c -o './obj/a $b.c.o'",
            "-MD -MFobj/joined.d -c",
            "-MMD -c -o obj/bare",
            "-Wp,-MMD,obj/kernel.d -c -o obj/x.o",
            "-MMD -o obj/app",
            "-MMD -Winline -o obj/app",
        ] {
            let (_, trace) = compare(&files, &format!("$W {compiler} {flags} 'src/my main.c'"));
            assert!(
                trace
                    .files
                    .values()
                    .any(|content| content.contains("src/a.h")),
                "{flags}"
            );
        }
    }
    let line = "DEPENDENCIES_OUTPUT=old.d $W gcc -c 'src/my main.c'";
    assert!(builds_alike(&files, line).path("old.d").exists());
}
