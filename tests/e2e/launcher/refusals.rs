//! Programs and options that are refused before the start.

use super::refusal;
use crate::support::{Scratch, text};

const HELLO: &str = "#include <stdio.h>\nint main(void) { return puts(\"hello\") < 0; }\n";

#[test]
fn programs_that_cannot_be_measured_are_refused_with_the_cause() {
    let scratch = Scratch::new();
    scratch.write("hello.c", HELLO).run(
        "gcc -c hello.c && gcc -static hello.o -o static && gcc -static-pie hello.o -o static-pie \
         && gcc hello.o -o plain && aarch64-linux-gnu-gcc hello.c -o arm && head -c 70 plain > cut \
         && cp plain set-uid && cp plain set-gid && chmod u+s set-uid && chmod g+s set-gid",
    );
    scratch
        .write("of-static", "#!./static\n")
        .write("of-nothing", "#! /usr/bin/env no-such-shell\n");
    scratch
        .write("crlf", "#!/bin/sh\r\necho hello\r\n")
        .write("circle", "#!./circle\n");
    scratch
        .write("data", "\0\x01\x02")
        .run("chmod +x of-* crlf circle data cut");
    for (program, status, cause) in [
        ("./static", 1, "statically linked"),
        ("./static-pie", 1, "statically linked"),
        ("./of-static", 1, "./static is statically linked"),
        ("mpirun -n 2 ./static", 1, "statically linked"),
        ("./set-uid", 1, "is set-uid"),
        ("./set-gid", 1, "is set-gid"),
        ("./arm", 1, "Aarch64"),
        ("./cut", 1, "damaged"),
        ("./crlf", 1, "CRLF"),
        ("./circle", 1, "itself"),
        ("./data", 1, "neither text nor a program"),
        ("./of-nothing", 127, "no-such-shell: not found"),
        ("./missing", 127, "no such file"),
        ("plain", 127, "put ./ before"),
        ("./hello.c", 126, "not executable"),
        ("./", 126, "is a folder"),
    ] {
        let (found, message) = refusal(&scratch, &format!("rsinst run {program}"));
        assert!(
            found == status && message.contains(cause),
            "{program}: {found} {message}"
        );
    }
    assert_eq!(scratch.run("echo *.rsinst"), "*.rsinst\n");
}

#[test]
fn an_instrumented_static_program_measures_itself() {
    let scratch = Scratch::new();
    scratch
        .write("hello.c", HELLO)
        .run("rsinst gcc -static hello.c -o hello");
    let output = scratch.attempt("rsinst run -o out ./hello");
    assert_eq!(text(&output.stdout), "hello\n");
    assert!(text(&output.stderr).contains("no samples"), "{output:?}");
    assert_eq!(scratch.report_of("out").visits("main"), 1);
}

#[test]
fn bad_options_are_refused_with_the_cause() {
    let scratch = Scratch::new();
    scratch.write("a b.so", "").write("file", "");
    for (arguments, cause) in [
        ("", "no program"),
        ("--frobnicate echo", "unknown option --frobnicate"),
        ("-e", "needs a value"),
        ("-o -t echo", "needs a value"),
        ("-o file/out echo", "not a writable folder"),
        ("-e NO_SUCH_EVENT echo", "NO_SUCH_EVENT"),
        ("-e gpu=nvidia,pc echo", "inside kernels are not sampled"),
        ("-T serial,rocm echo", "not supported yet"),
        ("-T sereal echo", "the choices are"),
        ("-f 1.5 echo", "between 0 and 1"),
        ("-f 1/0 echo", "between 0 and 1"),
        ("-olr 3-1 echo", "0,4-7"),
        ("-mp 0.5 echo", "add -e MEMLEAK"),
        ("-t -m 1 echo", "trace"),
        ("-m 2 echo", "0 or 1"),
        ("-loadlib=./missing.so echo", "no such file"),
        ("'-loadlib=a b.so' echo", "blank or a colon"),
        ("mpirun --app file", "directly before the program"),
    ] {
        let (_, message) = refusal(&scratch, &format!("rsinst run {arguments}"));
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}
