//! Compilers that rsinst has not been tested with. Scripts around GCC stand in for them.

use crate::support::{Scratch, text};

/// It refuses `-qsite` unless one of its values follows.
const UNKNOWN_C: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo 'Acme C 1.0' && exit
for word; do
    shift
    case $last,$word in
    -qsite,site/my.cfg | -qsite,3 | -qsite,-DBIG | -qsite,extra.c | -fsite,my.cfg) ;;
    -[qf]site,*) echo "no site $word" >&2; exit 1 ;;
    *,-[qf]site) ;;
    *) set -- "$@" "$word" ;;
    esac
    last=$word
done
exec gcc "$@"
"#;

/// It has AOCC's banner and PGI's flags, and refuses those that are only GCC's, Clang's or LLVM Flang's.
const CLASSIC_FLANG: &str = r#"#!/bin/sh
for word; do
    shift
    case $word in
    --version) echo 'AMD clang version 11.0.0 (CLANG: AOCC_2.3.0-Build#85 2020_11_10)'; exit ;;
    -fsyntax-only | -fpreprocessed | -nocpp | -Xclang | -Qunused-arguments) exit 1 ;;
    -module) word=-J ;;
    -Mfixed) word=-ffixed-form ;;
    esac
    set -- "$@" "$word"
done
exec gfortran "$@"
"#;

fn with_compiler(name: &str, script: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(name, script).run(&format!("chmod +x {name}"));
    scratch
}

fn with_unknown_compiler() -> Scratch {
    let scratch = with_compiler("acme", UNKNOWN_C);
    scratch.write("main.c", "int main(void) { return 0; }\n");
    for name in ["site/my.cfg", "my.cfg", "extra.c"] {
        scratch.write(name, "no C");
    }
    scratch
}

/// The one line that a successful command prints.
#[track_caller]
fn only_message(scratch: &Scratch, line: &str) -> String {
    let output = scratch.attempt(line);
    let message = text(&output.stderr);
    assert!(output.status.success(), "{message}");
    assert_eq!(message.lines().count(), 1, "{message}");
    message
}

#[test]
fn an_unknown_flag_keeps_its_neighbour() {
    let scratch = with_unknown_compiler();
    let flags = "-qsite site/my.cfg -qsite 3 -qsite -DBIG -fsite my.cfg";
    for line in [format!("{flags} main.c"), format!("main.c {flags}")] {
        scratch.run(&format!("rsinst -strict ./acme {line} && ./a.out"));
        assert_eq!(scratch.report().visits("main"), 1, "{line}");
    }
}

#[test]
fn a_line_that_cannot_be_understood_runs_unchanged_with_one_message() {
    let scratch = with_unknown_compiler();
    let line = "./acme -qsite extra.c main.c";
    let message = only_message(&scratch, &format!("rsinst {line} -o app"));
    assert!(message.contains("extra.c is an input or the value of -qsite"));
    scratch.run(&format!("{line} -o plain && cmp plain app"));
    assert!(
        !scratch
            .attempt(&format!("rsinst -strict {line}"))
            .status
            .success()
    );

    let message = only_message(&scratch, "echo -DBIG | rsinst clang @/dev/stdin -c main.c");
    assert!(message.contains("main.c: compiled without probes: only the compiler can read"));

    let message = only_message(&scratch, "rsinst true -c main.pas");
    assert!(message.contains("true runs unchanged"));
}

#[test]
fn objects_with_probes_still_link_on_a_line_that_cannot_be_understood() {
    let scratch = with_unknown_compiler();
    scratch.write("other.c", "int other;\n");
    scratch.run("rsinst gcc -c main.c");
    only_message(&scratch, "rsinst ./acme -qsite extra.c other.c main.o");
    scratch.run("./a.out");
    assert_eq!(scratch.report().visits("main"), 1);
}

#[test]
fn classic_flang_is_not_taken_for_clang() {
    let scratch = with_compiler("flang", CLASSIC_FLANG);
    scratch.write("a.F90", "C Fixed form.\n      PRINT *, N\n      END\n");
    let printed = scratch.run("rsinst -strict ./flang -Mfixed -DN=7 a.F90 && ./a.out");
    assert_eq!(printed.trim(), "7");
    assert_eq!(scratch.report().visits("main"), 1);
}

#[test]
fn a_name_with_two_meanings_costs_an_untested_compiler_its_probes() {
    let scratch = with_compiler("flang", CLASSIC_FLANG);
    for folder in ["lib", "out"] {
        let place = format!("character(*), parameter :: place = '{folder}'\n");
        scratch
            .write(format!("{folder}/place.inc"), &place)
            .write(
                format!("{folder}/m.f90"),
                format!("module origin\n{place}end\n"),
            )
            .run(&format!("cd {folder} && gfortran -c m.f90"));
    }
    for start in ["use origin", "include 'place.inc'"] {
        scratch.write("a.f90", format!("{start}\nprint *, place\nend\n"));
        let message = only_message(&scratch, "rsinst ./flang -module out -Ilib a.f90");
        assert!(message.contains("it is not known whether this compiler takes"));
        assert_eq!(scratch.run("./a.out").trim(), "lib");
    }
}
