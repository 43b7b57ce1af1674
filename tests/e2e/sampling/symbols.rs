//! Names come from the build that ran, wherever its debug information is.

use super::built;
use crate::support::Scratch;

const RUN: &str = "rsinst run -e CPUTIME@500 ./app 0.1";

/// Whether the report knows `heavy` and its line.
fn knowledge(scratch: &Scratch) -> (bool, bool) {
    let report = scratch.report();
    let heavy = report.regions("heavy").next();
    (
        heavy.is_some(),
        heavy.is_some_and(|heavy| heavy["line"] == 8),
    )
}

fn warnings(scratch: &Scratch) -> String {
    scratch.report().0["measurement"]["warnings"].to_string()
}

/// How many extracts the experiment has of the program, which alone knows `shares.c`.
fn extracts(scratch: &Scratch) -> usize {
    let found = scratch.run("grep -ls shares.c app.rsinst/binaries/* || true");
    found.lines().count()
}

#[test]
fn names_and_lines_outlive_the_binary_without_a_report_in_between() {
    for (compiler, id, storage) in [("gcc", "sha1", "direct"), ("rsinst gcc", "none", "node")] {
        let build = format!("{compiler} -O2 -g -Wl,--build-id={id} shares.c -o");
        let run = format!("RSINST_STORAGE={storage} {RUN}");
        let scratch = built(&["shares.c"], &format!("{build} app"));
        // Unlike a linker, cp writes into the old file.
        scratch.run(&format!(
            "{run}; {run}; {build} new -Dheavy=other; cp -f new app; {run}; rm app new"
        ));
        assert_eq!(extracts(&scratch), 2);

        for (number, name, left) in [
            (1, "heavy", 2),
            (2, "heavy", 2),
            (3, "other", 1),
            (1, "heavy", 1),
        ] {
            let report = scratch.report_of(&format!("--run {number}"));
            let lines = report.0["lines"].as_array().unwrap();
            let mut lines = lines
                .iter()
                .filter(|line| line["file"].as_str().unwrap().ends_with("burn.h"));
            assert!(lines.next().is_some(), "{compiler}, run {number}");
            assert_eq!(report.regions(name).next().unwrap()["line"], 8);
            assert_eq!(report.0["measurement"]["warnings"].to_string(), "[]");
            assert_eq!(extracts(&scratch), left, "{compiler}, run {number}");
        }
    }
}

#[test]
fn a_killed_run_keeps_the_names_of_a_large_binary_and_none_of_its_data() {
    let scratch = built(
        &["shares.c"],
        "echo 'const char data[] = \"not for \" \"the experiment\";' > data.c
         gcc -O2 -g shares.c data.c -o app && seq 3000000 > filler
         objcopy --add-section .rsinst_filler=filler app && chmod 700 app",
    );
    scratch.run(
        "rsinst run -e CPUTIME@500 ./app 60 & for try in $(seq 600); do
             grep -qs shares.c app.rsinst/binaries/* && break; sleep 0.1
         done; kill -KILL $!; wait $! || true; rm app",
    );
    let facts = scratch.run(
        "kept=$(grep -l shares.c app.rsinst/binaries/*); stat -c %a $kept
         grep -c 'not for the experiment' $kept || true
         readelf -SW $kept 2>/dev/null | grep -c ' .text *PROGBITS'; grep -ac '^[0-9]*000$' $kept",
    );
    assert_eq!(facts, "600\n0\n1\n3000\n");
    assert_eq!(knowledge(&scratch), (true, true));
}

#[test]
fn a_changed_or_missing_binary_gives_no_wrong_names() {
    for id in ["sha1", "none"] {
        let build = format!("gcc -O2 -g -Wl,--build-id={id} shares.c -o app");
        let scratch = built(&["shares.c"], &build);
        scratch.run(&format!(
            "{RUN}; mv app measured; truncate -s 100 app.rsinst/binaries/*"
        ));
        assert!(warnings(&scratch).contains("/app is missing"));
        scratch.run(&format!("{build} -Dheavy=other"));
        assert!(warnings(&scratch).contains("/app has changed since the run"));
        assert_eq!(scratch.report().regions("other").count(), 0);

        // Once they have been read, the names stay.
        scratch.run("mv measured app");
        assert_eq!(knowledge(&scratch), (true, true));
        scratch.run(&format!(
            "{build} -Dheavy=other; cp -r app.rsinst b.rsinst; rm -r app.rsinst"
        ));
        assert_eq!(
            (knowledge(&scratch), &*warnings(&scratch)),
            ((true, true), "[]")
        );
        scratch.run("echo 'x,\"' > \"$(echo b.rsinst/*/symbols.csv)\"");
        assert_eq!(knowledge(&scratch), (false, false));
    }
}

#[test]
fn a_stripped_binary_is_named_by_its_debug_file_or_its_dynamic_symbols() {
    let scratch = built(
        &["shares.c"],
        "gcc -O2 -g -gz -Wl,--build-id=0xabcdef0123 shares.c -o app
         objcopy --only-keep-debug app app.debug && strip app
         objcopy --add-gnu-debuglink=app.debug app && mv app.debug aside",
    );
    scratch.run(RUN);
    assert_eq!(knowledge(&scratch), (false, false));
    assert!(scratch.run("rsinst report").contains("app+0x"));
    assert!(warnings(&scratch).contains("/app is stripped"));
    scratch.run("mkdir .debug; cp aside .debug/app.debug");
    assert_eq!(knowledge(&scratch), (true, true));

    scratch.run(&format!("rm -r .debug app.rsinst; {RUN}"));
    scratch.run("mkdir -p d/.build-id/ab; cp aside d/.build-id/ab/cdef0123.debug");
    let text = scratch.run("RSINST_DEBUG_PATH=d rsinst report");
    assert!(text.contains("shares.c:8"), "{text}");

    scratch.run(&format!("gcc -O2 -s -rdynamic shares.c -o app; {RUN}"));
    assert_eq!(knowledge(&scratch), (true, false));
}
