//! The options that come from hpcrun and tau_exec.

use super::scratch_with;
use crate::support::{Scratch, text};

const ANNOUNCER: &str = "#include <unistd.h>\n\
    __attribute__((constructor)) static void announce(void) { write(1, TEXT, sizeof TEXT - 1); }\n";

#[test]
fn other_libraries_are_preloaded_too() {
    let scratch = Scratch::new();
    scratch.write("announce.c", ANNOUNCER).run(
        "for name in old new; do gcc -shared -fPIC -DTEXT=\\\"$name\\\" announce.c -o $name.so; done",
    );
    // The one that was there speaks in rsinst as well.
    let output = scratch.run("LD_PRELOAD=$PWD/old.so rsinst run -loadlib=new.so true");
    assert_eq!(output, "oldoldnew");
}

#[test]
fn a_dry_run_prints_a_script_that_does_the_same() {
    let scratch = Scratch::new();
    let script = scratch
        .run("rsinst run -s -ebs_period=2000 -T serial -o \"it's out\" /usr/bin/printf %s 'a  $b'");
    assert!(
        script.contains("export RSINST_EVENTS=CPUTIME@2000\n"),
        "{script}"
    );
    assert_eq!(scratch.run("ls"), "");
    assert_eq!(scratch.write("script", &script).run("sh script"), "a  $b");
    assert_eq!(scratch.report_of("it*").0["processes"], 1);
    let verbose = scratch.attempt("rsinst run -v true");
    assert!(text(&verbose.stderr).contains("LD_PRELOAD") && verbose.stdout.is_empty());
}

#[test]
fn a_cache_whose_path_has_a_blank_is_passed_over() {
    let scratch = Scratch::new();
    scratch.run("RSINST_CACHE=\"$PWD/my cache\" TMPDIR=$PWD rsinst run true");
    assert_eq!(scratch.report().0["complete"], true);
    // The key is only read, so it stays where the runtime looks for it.
    assert_eq!(scratch.run("ls 'my cache' | cut -c-4"), "key-\n");
    assert_ne!(scratch.run("find rsinst-cache-* -name '*.so'"), "");
}

#[test]
fn each_process_draws_its_own_lot() {
    let scratch = Scratch::new();
    let measured = |fraction: &str| {
        let many = "for i in $(seq 60); do /bin/true; done";
        scratch.run(&format!(
            "rm -rf out; rsinst run -e IO -o out -f {fraction} sh -c '{many}'"
        ));
        let count = scratch.run("cat out/*/* 2>/dev/null | strings | grep -cx /bin/true; true");
        count.trim().parse::<u32>().unwrap()
    };
    assert_eq!((measured("0"), measured("1")), (0, 60));
    // The chance of failing is below 1e-10.
    assert!((5..=55).contains(&measured("1/2")));
}

#[test]
fn a_share_of_the_allocations_is_tracked_and_the_report_says_so() {
    let scratch = Scratch::new();
    let source = "#include <stdlib.h>\n\
                  int main(void) { for (int i = 0; i < 10000; i++) if (!malloc(10)) return 1; }\n";
    scratch
        .write("leak.c", source)
        .run("gcc leak.c -o leak && rsinst run -e MEMLEAK -mp 1/4 ./leak");
    // This is over ten standard deviations to each side.
    let leaked = scratch.report().0["metrics"]["bytes_leaked"]
        .as_u64()
        .unwrap();
    assert!((20_000..30_000).contains(&leaked), "{leaked}");
    assert!(scratch.run("rsinst report").contains("25 in 100"));
}

#[test]
fn the_debugger_runs_the_measured_program() {
    let scratch = Scratch::new();
    let output =
        scratch.run("printf 'run\\nquit\\n' | rsinst run -gdb -o 'the out' printf '<%s>' 'a b'");
    assert!(output.contains("<a b>"), "{output}");
    let report = scratch.report_of("'the out'");
    assert_eq!(report.0["processes"], 1);
    assert_eq!(report.0["run"]["count"], 1);
}

#[test]
fn the_program_waits_for_a_debugger() {
    let line = "rsinst run -d echo second & \
                until grep -q 'State:.T' /proc/$!/status; do sleep 0.05; done; \
                echo first; kill -CONT $!; wait";
    assert_eq!(Scratch::new().run(line), "first\nsecond\n");
}

#[test]
fn qsub_gets_the_variables_before_its_own() {
    let scratch = Scratch::new();
    scratch.write(
        "qsub",
        "#!/bin/sh\nprintf '%s\\n' \"$@\" \"[$LD_PRELOAD]\"\n",
    );
    let line = "chmod +x qsub; PATH=$PWD:$PATH rsinst run -qsub -T serial -io -- qsub -n 1 --env A=1 ./a.out";
    let output = scratch.run(line);
    let words = Vec::from_iter(output.lines());
    assert_eq!(
        [&words[..1], &words[2..]].concat(),
        ["--env", "-n", "1", "./a.out", "[]"]
    );
    assert!(
        words[1].starts_with("LD_PRELOAD=") && words[1].ends_with(":A=1"),
        "{output}"
    );
    assert!(words[1].contains("librsinst-io.so\\:"), "{output}");
}

#[test]
fn gprof_can_be_switched_off() {
    let scratch = Scratch::new();
    scratch
        .write("app.c", "int main(void) { return 0; }")
        .run("gcc -pg app.c -o app");
    assert_eq!(
        scratch.run("rsinst run --disable-gprof ./app; echo *.out"),
        "*.out\n"
    );
    assert_eq!(scratch.run("rsinst run ./app; echo *.out"), "gmon.out\n");
}

#[test]
fn threads_that_follow_one_another_can_be_merged() {
    let scratch = scratch_with(&["relay.c"]);
    scratch.run("rsinst gcc -pthread relay.c -o relay");
    for (flag, locations) in [("", 11), ("-m 0", 11), ("-m 1", 3)] {
        scratch.run(&format!("rsinst run {flag} ./relay"));
        let report = scratch.report();
        assert_eq!(report.0["locations"], locations, "{flag}");
        assert_eq!(report.visits("run_leg"), 10, "{flag}");
    }
}

#[test]
fn help_version_and_events_need_no_program() {
    let scratch = Scratch::new();
    assert!(scratch.run("rsinst run -help").contains("-memory_debug"));
    assert!(scratch.run("rsinst help preload").contains("--value-only"));
    assert_eq!(
        scratch.run("rsinst run -V"),
        scratch.run("rsinst --version")
    );
    let events = scratch.run("rsinst run -L");
    assert!(
        events.contains("CPUTIME") && events.contains("MEMLEAK"),
        "{events}"
    );
}
