//! Orders of search with the newer compilers, and the flags and directives of Intel's.

#[path = "../e2e/command_lines/namesakes.rs"]
mod namesakes;

use namesakes::{Fortran, GFORTRAN};

use crate::support::{Scratch, text};

const STRICT: &str = "rsinst -strict -functions=all";

/// A scratch folder with a toolchain, and a file of `tests/programs/unchanged`.
fn with_program(toolchain: &str, name: &str) -> Scratch {
    let scratch = Scratch::with(&[toolchain]);
    scratch.copy(&format!("tests/programs/unchanged/{name}"));
    scratch
}

/// Builds a program plainly and with probes, and returns what both print.
#[track_caller]
fn alike(scratch: &Scratch, build: &str) -> String {
    let plain = scratch.run(&format!("{build} -o plain && ./plain"));
    let measured = scratch.run(&format!("{STRICT} {build} -o app && ./app"));
    assert_eq!(measured, plain, "{build}");
    plain
}

#[test]
fn gfortran_16_finds_the_same_files() {
    GFORTRAN.finds_the_same_files(&Scratch::with(&["gcc16"]));
}

#[test]
fn ifx_finds_the_same_files() {
    let ifx = Fortran {
        command: "ifx",
        output_flag: "-module",
        late_flag: "-isystem",
        unsearched: ["", "out", "out"],
        nests: false,
    };
    ifx.finds_the_same_files(&Scratch::with(&["ifx"]));
    let scratch = with_program("ifx", "search_order.sh");
    assert_eq!(scratch.run("bash search_order.sh ifx"), "same\n".repeat(3));
    let hidden = "ifx -assume nosource_include";
    assert_eq!(
        alike(&scratch, &format!("{hidden} src/inc.f90")).trim(),
        "."
    );
    assert_eq!(
        alike(&scratch, &format!("{hidden} -Ilib src/use.f90")).trim(),
        "lib"
    );
}

#[test]
fn ifx_looks_beside_an_included_file_and_a_namesake_costs_the_probes() {
    let scratch = Scratch::with(&["ifx"]);
    scratch
        .write("a.f90", "include 'lib/outer.inc'\nend\n")
        .write("lib/outer.inc", "include 'inner.inc'\ncontinue\n")
        .write("lib/inner.inc", "print *, 'lib'\n");
    assert_eq!(alike(&scratch, "ifx a.f90").trim(), "lib");

    scratch.write("inner.inc", "print *, 'top'\n");
    for (ending, place) in [("continue\n", "lib"), ("", "top")] {
        scratch.write("lib/outer.inc", format!("include 'inner.inc'\n{ending}"));
        let output = scratch.attempt("rsinst ifx a.f90 && ./a.out");
        assert_eq!(text(&output.stdout).trim(), place);
        assert!(text(&output.stderr).contains("takes lib/inner.inc or ./inner.inc"));
    }
}

#[test]
fn ifx_keeps_its_macros_for_conditional_directives() {
    let scratch = with_program("ifx", "ifx_dir_if.f90");
    for (flags, word) in [("-DEXTRA", "on"), ("-fpp -D EXTRA", "on"), ("", "off")] {
        let printed = alike(&scratch, &format!("ifx {flags} ifx_dir_if.f90"));
        assert_eq!(printed.trim(), word);
        assert_eq!(scratch.report().visits("switch"), 1);
    }
}

#[test]
fn conditional_directives_may_hold_heads_ends_and_returns() {
    let name = "ifx_dir_if_procedures.f90";
    let scratch = with_program("ifx", name);
    scratch.write(
        "calls.inc",
        "!DEC$ IF DEFINED(NEVER)\ncall leaf(0)\n!DEC$ ELSE\ncall step(n)\n!DEC$ ENDIF\n",
    );
    for (flags, leaves) in [("-DEXTRA", 1), ("", 2)] {
        alike(&scratch, &format!("ifx {flags} {name}"));
        let report = scratch.report();
        assert_eq!(report.path_visits("main > step"), 1);
        assert_eq!(report.path_visits("main > step > leaf"), leaves);
        assert_eq!(report.visits("leaf"), leaves);
    }
}

#[test]
fn ifx_takes_its_own_flags() {
    let scratch = with_program("ifx", "ifx_flags.f90");
    scratch.run("cp ifx_flags.f90 x.f95");
    for line in [
        "-u ifx_flags.f90",
        "-names uppercase ifx_flags.f90 -u",
        "-names uppercase -assume nounderscore ifx_flags.f90",
        "-names as_is -assume 2underscore ifx_flags.f90",
        "-free -Tf x.f95",
        "-Tfx.f95 -free -assume nounderscore",
        "-warn all -warn errors -stand f18 -check bounds -fp-model precise -fpscomp general \
         -heap-arrays 10 -arch SSE4.2 -integer-size 64 -ffixed-form -Jnowhere ifx_flags.f90",
    ] {
        alike(&scratch, &format!("ifx {line}"));
        assert_eq!(scratch.report().visits("flags"), 1, "{line}");
    }
    scratch.run(&format!(
        "{STRICT} ifx -u -c ifx_flags.f90 && test -f ifx_flags.o"
    ));
}

#[test]
fn ifx_keeps_checking_bounds() {
    let scratch = Scratch::with(&["ifx"]);
    scratch.write("a.f90", "integer a(2)\nread *, n\na(n) = 1\nend\n");
    scratch.run(&format!("{STRICT} ifx -C -check nouninit a.f90"));
    let errors = text(&scratch.attempt("echo 3 | ./a.out").stderr);
    assert!(errors.contains("upper bound of 2"), "{errors}");
}

#[test]
fn names_in_capitals_reach_openmp_and_mixed_lengths_get_no_probes() {
    let scratch = Scratch::with(&["ifx"]);
    scratch.write(
        "a.f90",
        "n = 0\n!$omp parallel reduction(+:n)\nn = n + 1\n!$omp end parallel\nprint *, n\nend\n",
    );
    alike(&scratch, "ifx -qopenmp -names uppercase a.f90");
    assert_eq!(scratch.report().visits("omp parallel"), 2);
    let built = scratch.attempt("rsinst ifx -qopenmp -mixed-str-len-arg a.f90 && ./a.out");
    assert!(text(&built.stderr).contains("without probes: -mixed-str-len-arg"));
    assert_eq!(text(&built.stdout).trim(), "2");
}

#[test]
fn ifx_obeys_directives_that_change_the_form() {
    let scratch = with_program("ifx", "ifx_freeform.f");
    alike(&scratch, "ifx ifx_freeform.f");
    assert_eq!(scratch.report().visits("loose"), 1);

    let late_return = format!("{:72}; RETURN", "      CALL LEAF");
    let source = [
        "      INCLUDE 'loose.inc'",
        "CALL NARROW",
        "      CALL WIDE",
        "      END",
        "   !DEC$ FREEFORM",
        "subroutine leaf; n = 1; if (n > 0) return",
        "end",
        "!DIR$ NOFREEFORM",
        "      SUBROUTINE NARROW",
        &late_return,
        "      CALL LEAF",
        "      END",
        "CDIR$ FIXEDFORMLINESIZE:132",
        "      SUBROUTINE WIDE",
        &late_return,
        "      CALL LEAF",
        "      END",
    ];
    scratch
        .write("loose.inc", "!DIR$ FREEFORM\ncall &\nnarrow\n")
        .write("a.f", source.join("\r\n"));
    alike(&scratch, "ifx a.f");
    let report = scratch.report();
    assert_eq!(report.path_visits("main > narrow > leaf"), 2);
    assert_eq!(report.path_visits("main > wide > leaf"), 1);
}

#[test]
fn icx_takes_a_floating_point_model_in_two_words() {
    let scratch = with_program("icx", "icx_fp_model.c");
    for compiler in ["icx", "icpx -x c++"] {
        for flags in ["-O2 -fp-model precise", "-fp-model precise -O2"] {
            scratch.run(&format!("{STRICT} {compiler} {flags} -c icx_fp_model.c"));
            let listing = scratch.run("rsinst regions icx_fp_model.o && rm icx_fp_model.o");
            assert!(
                listing.ends_with("main\n1 probed, 0 left out\n"),
                "{listing}"
            );
        }
    }
}
