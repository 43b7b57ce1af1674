//! A program behaves under `rsinst run` as it does alone.

use std::os::unix::process::ExitStatusExt;

use crate::support::{RSINST, Scratch, text};

const MODES: [&str; 8] = [
    "",
    "-e REALTIME",
    "-e IO",
    "-e MEMLEAK",
    "-memory_debug",
    "-e PTHREAD_WAIT",
    "-t",
    "-e CPUTIME@1000 -io -memory -T pthread",
];

/// Runs a shell line with `$RUN` empty, and then with `rsinst run` in each mode.
fn same_in_each_mode(scratch: &Scratch, line: &str) {
    let plain = scratch.attempt(&format!("RUN=; {line}"));
    assert!(
        plain.status.success() && !plain.stdout.is_empty(),
        "{plain:?}"
    );
    for mode in MODES {
        let measured = scratch.attempt(&format!(
            "RUN='rsinst run -o {}/out {mode}'; {line}",
            scratch.path("").display()
        ));
        assert_eq!(text(&measured.stderr), text(&plain.stderr), "{mode}");
        assert_eq!(measured, plain, "{mode}");
        assert!(
            scratch.report_of("out").0["processes"].as_u64() >= Some(1),
            "{mode}"
        );
        scratch.run("rm -r out");
    }
}

#[test]
fn python_runs_unchanged() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/launch/chores.py");
    same_in_each_mode(&scratch, "$RUN /usr/bin/python3 chores.py");
}

#[test]
fn git_runs_unchanged() {
    let scratch = Scratch::new();
    scratch.run("git init -q work && seq 5000 > work/numbers");
    same_in_each_mode(
        &scratch,
        "cd work && rm -f .git/index && $RUN git add numbers && $RUN git write-tree \
         && $RUN git -c 'alias.tally=!git grep -c 7' tally",
    );
}

#[test]
fn xz_runs_unchanged() {
    let scratch = Scratch::new();
    scratch.run("seq 60000 > numbers");
    same_in_each_mode(
        &scratch,
        "$RUN xz -1 -T2 --block-size=100k < numbers | tee packed && $RUN xz -dc packed | cksum",
    );
}

#[test]
fn streams_arguments_and_status_are_the_programs_own() {
    let scratch = Scratch::new();
    scratch.write("show", "cat; printf '<%s>' \"$@\" >&2; exit 37\n");
    let output = scratch
        .attempt("chmod +x show; echo in | rsinst run ./show -e '' -- \"$(printf '\\377')\" -h");
    assert_eq!(output.status.code(), Some(37));
    assert_eq!(output.stdout, b"in\n");
    assert_eq!(output.stderr, b"<-e><><--><\xff><-h>");
    let closed = "rsinst run sh -c 'test -e /proc/self/fd/0 || echo closed' <&-";
    assert_eq!(scratch.run(closed), "closed\n");
}

#[test]
fn signals_are_the_programs_own() {
    let scratch = Scratch::new();
    let mut command = scratch.command(RSINST);
    command.args(["run", "sh", "-c", "echo $$; kill -TERM $$"]);
    let child = command
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let pid = child.id();
    let output = child.wait_with_output().unwrap();
    assert_eq!(text(&output.stdout), format!("{pid}\n"));
    assert_eq!(output.status.signal(), Some(libc::SIGTERM));

    for setup in ["", "--ignore-signal=PIPE,INT --block-signal=USR1"] {
        let masks = |run| {
            scratch.run(&format!(
                "env {setup} {run} grep -E 'Sig(Ign|Blk)' /proc/self/status"
            ))
        };
        assert_eq!(masks("rsinst run"), masks(""));
    }
}

#[test]
fn a_sanitized_program_starts() {
    let scratch = Scratch::new();
    scratch.write("app.c", "int main(void) { return 0; }");
    scratch
        .run("gcc -fsanitize=address app.c -o app && ASAN_OPTIONS=detect_leaks=0 rsinst run ./app");
    assert_eq!(scratch.report().0["complete"], true);
}
