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

#[test]
fn a_changed_or_missing_binary_gives_no_wrong_names() {
    for id in ["sha1", "none"] {
        let build = format!("gcc -O2 -g -Wl,--build-id={id} shares.c -o app");
        let scratch = built(&["shares.c"], &build);
        scratch.run(&format!("{RUN}; mv app measured"));
        assert!(warnings(&scratch).contains("/app is missing"));
        scratch.run(&format!("{build} -Dheavy=other"));
        assert!(warnings(&scratch).contains("/app has changed since the run"));
        assert_eq!(scratch.report().regions("other").count(), 0);

        // Once they have been read, the names stay.
        scratch.run("mv measured app");
        assert_eq!(
            (knowledge(&scratch), &*warnings(&scratch)),
            ((true, true), "[]")
        );
        scratch.run(&format!(
            "{build} -Dheavy=other; cp -r app.rsinst b.rsinst; rm -r app.rsinst"
        ));
        assert_eq!(knowledge(&scratch), (true, true));
        assert!(warnings(&scratch).contains("those of the earlier build"));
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
    scratch.run("mkdir .debug; cp aside .debug/app.debug");
    assert_eq!(knowledge(&scratch), (true, true));

    scratch.run(&format!("rm -r .debug app.rsinst; {RUN}"));
    scratch.run("mkdir -p d/.build-id/ab; cp aside d/.build-id/ab/cdef0123.debug");
    let text = scratch.run("RSINST_DEBUG_PATH=d rsinst report");
    assert!(text.contains("shares.c:8"), "{text}");

    scratch.run(&format!("gcc -O2 -s -rdynamic shares.c -o app; {RUN}"));
    assert_eq!(knowledge(&scratch), (true, false));
}
