//! No program sees the keeper, and no child of it does harm or goes missing without a word.

use crate::support::Scratch;

pub const STORAGES: [&str; 2] = ["direct", "node"];

/// Has a program of `tests/programs/guest` as `app`.
pub fn built(program: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/guest/{program}.c"));
    scratch.run(&format!(
        "rsinst -functions=all gcc -O2 -w {program}.c -o app"
    ));
    scratch
}

/// Counts the zombie keepers that a line leaves under a first process that reaps nothing.
fn zombies_after(scratch: &Scratch, line: &str) -> usize {
    scratch.write(
        "job",
        format!("{line} >/dev/null; ps -o stat,comm -p 1 --ppid 1; touch over\n"),
    );
    let first = "sh job & exec timeout 200 sh -c 'until [ -e over ]; do sleep 0.05; done'";
    scratch.write("first", first);
    let listing = scratch.run("unshare -rpf --mount-proc sh first; rm over");
    assert!(listing.contains("timeout"), "{listing}");
    let is_zombie = |line: &&str| line.starts_with('Z') && line.contains("keeper");
    listing.lines().filter(is_zombie).count()
}

#[test]
fn waiting_for_all_children_finds_no_keeper() {
    let scratch = built("wait_for_all");
    // The keeper is started otherwise where the parent is no shell.
    for line in [
        "./app all; true",
        "timeout 200 ./app all",
        "unshare -rpf --mount-proc ./app all",
    ] {
        for storage in STORAGES {
            let output = scratch.run(&format!("RSINST_STORAGE={storage} {line}"));
            assert_eq!(output, "reaped 3\n", "{line}");
        }
    }
}

#[test]
fn no_keepers_pile_up_over_exec() {
    let scratch = built("exec_again");
    assert_eq!(scratch.run("timeout 200 ./app 50"), "ok, children 0\n");
    let report = scratch.report();
    assert_eq!(
        (report.visits("main"), &report.0["run"]["count"]),
        (51, &1.into())
    );
    assert_eq!(zombies_after(&scratch, "./app 50"), 0);
}

#[test]
fn short_children_leave_no_zombies_and_one_page_each() {
    let scratch = built("zombies");
    assert!(zombies_after(&scratch, "timeout 200 ./app 100") <= 1);
    assert_eq!(scratch.report().visits("work"), 100);
    let size = scratch.run("cat app.rsinst/*/*.profile | wc -c; getconf PAGESIZE");
    let size = Vec::from_iter(size.lines().map(|line| line.parse::<u64>().unwrap()));
    assert!(size[0] <= 65536 + 100 * 2 * size[1], "{size:?}");
    assert_eq!(
        zombies_after(&scratch, "for i in $(seq 20); do ./app 1; done"),
        0
    );
}

#[test]
fn a_limit_on_processes_is_not_used_up() {
    let scratch = built("process_limit");
    let line = "chmod 777 .; setpriv --reuid 54320 --regid 54320 --clear-groups \
                bash -c 'ulimit -u 70; exec ./app'";
    assert_eq!(scratch.run(line), "0 of 64 forks failed\n");
    assert_eq!(scratch.report().visits("work"), 64);
}

#[test]
fn a_child_of_a_fork_without_handlers_is_measured() {
    let scratch = built("raw_fork");
    for storage in STORAGES {
        let output = scratch.run(&format!("RSINST_STORAGE={storage} ./app"));
        assert_eq!(output, "child status 0\n");
        let report = scratch.report();
        assert_eq!(report.0["processes"], 2);
        assert_eq!(report.visits("t"), 3 + 2 * 2047);
    }
}

#[test]
fn a_child_that_cannot_be_measured_makes_the_run_incomplete() {
    let scratch = built("lost_child");
    scratch.run("mkdir empty");
    for storage in STORAGES {
        for (way, is_lost) in [("u", true), ("r", true), ("c", false)] {
            // The pipe ends with the child.
            let errors = scratch.run(&format!(
                "RSINST_STORAGE={storage} ./app {way} 2>&1 | grep -c rsinst; true"
            ));
            assert_eq!(
                errors,
                if is_lost { "1\n" } else { "0\n" },
                "{storage} {way}"
            );
            let report = scratch.report();
            assert_eq!(report.visits("work"), 1);
            assert_eq!(report.0["complete"], !is_lost, "{storage} {way}");
            let causes = report.0["incomplete_because"].as_array().unwrap();
            assert_eq!(causes.len(), usize::from(is_lost), "{causes:?}");
        }
    }
}

#[test]
fn the_executable_is_free_when_the_program_has_ended() {
    let scratch = built("steps");
    for storage in STORAGES {
        scratch.run(&format!(
            "touch stop; for i in $(seq 10); do RSINST_STORAGE={storage} ./app && : >>app || exit; done"
        ));
    }
}

#[test]
fn an_exit_without_handlers_makes_no_other_system_call() {
    let scratch = built("leaves");
    let status = scratch.run("RSINST_EVENTS=none ./app || echo $?");
    assert_eq!(status, "7\n");
    assert_eq!(scratch.report().visits("main"), 1);
}

#[test]
fn a_tracer_that_filters_system_calls_costs_no_profile() {
    let scratch = built("steps");
    for storage in STORAGES {
        let output = scratch.run(&format!(
            "rm -rf app.rsinst stop; (sleep 0.3; touch stop) &
             export RSINST_ADAPT=count
             RSINST_STORAGE={storage} strace -f --seccomp-bpf -e trace=%file,%desc -o log ./app 2>&1"
        ));
        let report = scratch.report();
        assert_eq!(output, format!("{}\n", report.visits("step")));
        assert_eq!(report.0["complete"], true);
    }
}

#[test]
fn plug_ins_do_not_use_up_the_thread_keys() {
    let scratch = built("plug_ins");
    scratch.write("plug_in.c", "void serve(void) {}\n");
    scratch.run(
        "rsinst -functions=all gcc -shared -fPIC plug_in.c -o 1.so
         for i in $(seq 2 40); do cp 1.so $i.so; done",
    );
    assert_eq!(scratch.run("./app"), "free\n");
    assert_eq!(scratch.report().visits("serve"), 40);
}
