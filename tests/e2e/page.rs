//! The options that write and open the web page. `tests/browser` tests the page itself.

use std::fs;

use crate::support::{Scratch, text};

const PROGRAM: &str = "int main(void)\n{\n    return 0; /* a secret recipe */\n}\n";

fn measured() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("p.c", PROGRAM);
    scratch.run("rsinst cc p.c -o p && ./p");
    scratch
}

#[test]
fn the_page_holds_the_source_unless_told_otherwise() {
    let scratch = measured();
    assert_eq!(scratch.run("rsinst report --html p.html"), "");
    let page = fs::read_to_string(scratch.path("p.html")).unwrap();
    assert!(page.starts_with("<!doctype html>") && page.contains("a secret recipe"));
    assert_eq!(scratch.run("rsinst report --html -"), page);
    let without = scratch.run("rsinst report --no-source --html -");
    assert!(without.contains("\"main\"") && !without.contains("a secret recipe"));
}

#[test]
fn a_page_that_cannot_be_written_is_an_error() {
    let scratch = measured();
    scratch.write("old.cubex", "a measurement");
    for (file, cause) in [
        ("missing/p.html", "No such file"),
        ("/dev/full", "No space"),
        ("old.cubex", "would replace it"),
        ("p.rsinst/", "would replace it"),
    ] {
        let output = scratch.attempt(&format!("rsinst report --html {file}"));
        let message = text(&output.stderr);
        assert!(!output.status.success());
        assert!(
            message.contains(file) && message.contains(cause),
            "{message}"
        );
    }
    assert_eq!(scratch.run("cat old.cubex"), "a measurement");
}

#[test]
fn open_hands_the_page_to_a_browser_or_says_that_there_is_no_display() {
    let scratch = measured();
    let open = |settings: &str| {
        let bare = "env -u BROWSER -u DISPLAY -u WAYLAND_DISPLAY";
        scratch.attempt(&format!("{bare} {settings} rsinst report --open"))
    };
    let output = open("");
    assert!(output.status.success() && text(&output.stderr).contains("no display"));
    assert!(scratch.path("p.rsinst.html").exists());

    scratch.write(
        "bin/xdg-open",
        "#!/bin/sh\ncp \"$1\" part && mv part shown\n",
    );
    scratch.run("chmod +x bin/xdg-open");
    for settings in ["DISPLAY=:9 PATH=bin:$PATH", "BROWSER=absent:bin/xdg-open"] {
        assert!(open(settings).status.success());
        scratch.run("until [ -e shown ]; do sleep 0.1; done; cmp shown p.rsinst.html && rm shown");
    }
    let output = open("BROWSER=absent");
    assert!(!output.status.success() && text(&output.stderr).contains("`absent`"));
}
