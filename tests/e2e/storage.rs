//! What a run leaves when its keeper, its node's folder or its experiment fail it, and damaged files.

use std::fs;

use rsinst_model::{Ending, Profile};

use crate::guest::{STORAGES, built};
use crate::support::{Scratch, repository};

/// `keeper` prints the keepers that the shell has been given; `ranks N` returns once all are seen.
const FUNCTIONS: &str = r#"
    until_() { until eval "$1"; do sleep 0.05; done; }
    keeper() { pgrep -P $$ -x rsinst-keeper; }
    processes() { rsinst report --json "$@" 2>&1 | grep -o '"pid"' | wc -l; }
    ranks() {
        for rank in $(seq 0 $(($1 - 1))); do
            SLURM_JOB_ID=$$ SLURM_STEP_ID=0 SLURM_NTASKS=$1 SLURM_PROCID=$rank ./app >steps$rank &
        done
        until_ "[ \$(processes) = $1 ]"
        until_ "[ \$(ls -l /proc/\$(keeper)/fd 2>/dev/null | grep -c 'profile$') = $1 ]"
    }"#;

/// Runs a script as a node whose `/dev/shm` is its own. Returns all its output.
fn on_node(scratch: &Scratch, storage: &str, script: &str) -> String {
    let start = "rm -rf app.rsinst begun stop; mount -t tmpfs none /dev/shm";
    scratch.write("job", format!("{FUNCTIONS}\n{start}\n{script}\n"));
    let settings = format!("RSINST_STORAGE={storage} RSINST_ADAPT=count");
    scratch.run(&format!("{settings} unshare -rm sh job 2>&1"))
}

fn read(scratch: &Scratch, experiment: &str) -> Profile {
    rsinst_formats::native::read(&scratch.path(experiment), None, &|_, _| ()).unwrap()
}

fn steps(scratch: &Scratch) -> u64 {
    let counts = scratch.run("cat steps[0-9]; rm steps[0-9]");
    counts
        .lines()
        .map(|line| line.parse::<u64>().unwrap())
        .sum()
}

#[test]
fn a_node_has_one_keeper_and_two_files_however_many_ranks() {
    let scratch = built("steps");
    // If a rank has had a sample, the reports of `ranks` keep its names in two files of their own.
    let output = on_node(
        &scratch,
        "node",
        "export RSINST_TRACE=1 RSINST_ADAPT=off
         ranks 5; keeper | wc -l; touch stop; wait; ls -A /dev/shm
         ls app.rsinst/run-* | grep -vx -e symbols.csv -e code.json | sed 's/.*[.]//'",
    );
    assert_eq!(output, "1\nprofile\ntrace\n");
    let (report, steps) = (scratch.report(), steps(&scratch));
    assert_eq!(
        (report.visits("step"), &report.0["complete"]),
        (steps, &true.into())
    );
    assert_eq!(report.0["trace"]["events"], 2 * (steps + 5 * 2002));
}

#[test]
fn a_kill_of_all_processes_loses_nothing_that_was_shown_and_leaves_nothing_for_long() {
    let scratch = built("steps");
    for storage in STORAGES {
        let output = on_node(
            &scratch,
            storage,
            "export RSINST_TRACE=1 RSINST_ADAPT=off
             ./app & until_ '[ -e begun ]'; sleep 0.3; kill -STOP $!
             until_ \"grep -q stopped /proc/$!/status\"
             rsinst report --json >before; pid=$(keeper); kill -KILL $pid $!; wait
             until_ \"! grep -qs '^State:.[^Z]' /proc/$pid/status\"
             ls /dev/shm | wc -l
             touch stop; RSINST_OUT=later ./app >/dev/null; ls /dev/shm | wc -l",
        );
        assert_eq!(output.replace("Killed\n", ""), "1\n0\n");
        let before: serde_json::Value = serde_json::from_str(&scratch.run("cat before")).unwrap();
        let after = scratch.report_of("app.rsinst").0;
        assert!(after["metrics"]["visits"].as_u64() > Some(500));
        assert_eq!(after["metrics"]["visits"], before["metrics"]["visits"]);
        assert_eq!(after["trace"]["events"], before["trace"]["events"]);
        assert_eq!(after["measurement"]["damaged_files"].to_string(), "[]");
        let process = &read(&scratch, "app.rsinst").processes[0];
        let end = (process.ending, process.is_cut_off, process.exit_status);
        assert_eq!(end, (Ending::Abnormal, true, None));
        assert!(process.as_of > Some(0.3));
    }
}

#[test]
fn losing_the_nodes_folder_loses_nothing() {
    let scratch = built("steps");
    for storage in STORAGES {
        let script = "ranks 2; rm -r /dev/shm/*; touch stop; wait; ls -A /dev/shm";
        assert_eq!(on_node(&scratch, storage, script), "");
        let report = scratch.report();
        assert_eq!(report.visits("step"), steps(&scratch));
        assert_eq!(report.visits("descend"), 2 * 2001);
        assert_eq!(report.0["complete"], true);
    }
}

#[test]
fn other_runs_do_not_sweep_away_what_a_process_without_a_keeper_has_yet_to_deliver() {
    let scratch = built("steps");
    // Process 1 gets no keeper, and it is by `munmap` that a process leaves the node's roster.
    let script = "touch stop; delay='-e trace=munmap -e inject=munmap:delay_exit=300000'
        (strace -f -o calls $delay unshare -pf ./app >steps0; touch over) &
        until [ -e over ]; do RSINST_OUT=later ./app >/dev/null; sleep 0.05; done; wait";
    on_node(&scratch, "node", script);
    let report = scratch.report_of("app.rsinst");
    assert_eq!(report.visits("step"), steps(&scratch));
}

#[test]
fn a_deleted_experiment_is_written_again_with_one_warning() {
    let scratch = built("steps");
    for storage in STORAGES {
        let script = "ranks 2; mv app.rsinst gone; rm -r gone; touch stop; wait; ls -A /dev/shm";
        let output = on_node(&scratch, storage, script);
        assert!(
            output.lines().count() == 1 && output.contains("was deleted"),
            "{output}"
        );
        let report = scratch.report();
        assert_eq!(report.visits("step"), steps(&scratch));
        assert_eq!(report.visits("descend"), 2 * 2001, "{storage}");
    }
}

#[test]
fn a_full_file_system_costs_a_node_one_warning() {
    let scratch = built("steps");
    let output = on_node(
        &scratch,
        "node",
        "mkdir app.rsinst; mount -t tmpfs -o size=400k none app.rsinst
         ranks 3; touch stop; wait; processes /dev/shm/*",
    );
    let lines = Vec::from_iter(output.lines());
    assert!(
        lines.len() == 2 && lines[0].contains("the disk is full"),
        "{output}"
    );
    assert_ne!(lines[1], "0");
    assert!(steps(&scratch) >= 1500);
}

#[test]
fn a_keeper_that_is_stuck_or_gone_does_not_hold_up_the_program() {
    let scratch = built("steps");
    let script = "ranks 2; kill -KILL $(keeper); touch stop; wait; ls -A /dev/shm";
    assert_eq!(on_node(&scratch, "node", script), "");
    let report = scratch.report();
    assert_eq!(
        (report.visits("step"), &report.0["complete"]),
        (steps(&scratch), &true.into())
    );

    let script = "ranks 1; kill -STOP $(keeper); touch stop; wait $!; kill -CONT $(keeper)";
    let output = on_node(&scratch, "node", script);
    assert!(
        output.lines().count() == 1 && output.contains("does not answer"),
        "{output}"
    );
    assert_eq!(scratch.report().visits("step"), steps(&scratch));
}

#[test]
fn a_file_system_that_hangs_at_the_start_neither_stalls_the_program_nor_loses_its_run() {
    let scratch = built("steps");
    // Nobody serves the mount, so each call in it waits until the device is closed.
    let output = on_node(
        &scratch,
        "auto",
        "mkdir far; exec 9<>/dev/fuse
         mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 none far
         ln -s far link; mkdir 0 1 2
         (cd 2; RSINST_OUT=$OLDPWD/link/serial exec ../app >../serial 9<&-) &
         for rank in 0 1; do
             (cd $rank; export SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_NTASKS=2 SLURM_PROCID=$rank
              RSINST_OUT=$OLDPWD/far/new/ranks exec ../app >../steps$rank 9<&-) &
         done
         until_ '[ -e 0/begun -a -e 1/begun -a -e 2/begun ]'
         umount -cil $PWD/far; exec 9<&-; touch 0/stop 1/stop 2/stop; wait; ls -A /dev/shm",
    );
    assert_eq!(output, "");
    let serial = scratch.run("cat serial").trim().parse().unwrap();
    for (experiment, steps) in [("far/new/ranks", steps(&scratch)), ("far/serial", serial)] {
        let report = scratch.report_of(experiment);
        assert_eq!(
            (report.visits("step"), &report.0["complete"]),
            (steps, &true.into())
        );
    }
}

#[test]
fn the_exit_status_is_recorded() {
    let scratch = built("steps");
    scratch.run("touch stop; rsinst gcc -static steps.c -o static; gcc steps.c -o plain");
    for storage in STORAGES {
        for (program, status) in [
            ("./app", 0),
            ("./app", 3),
            ("./static", 4),
            ("rsinst run ./plain", 255),
        ] {
            scratch.attempt(&format!(
                "RSINST_STORAGE={storage} RSINST_OUT=out {program} {status}"
            ));
            assert_eq!(read(&scratch, "out").processes[0].exit_status, Some(status));
        }
    }
}

/// Whether a run of these bytes is called damaged, or else has the figures that it had.
fn is_noticed_or_harmless(scratch: &Scratch, bytes: &[u8], whole: &Profile) -> bool {
    scratch.write("copy.profile", bytes);
    let read = rsinst_formats::native::read(&scratch.path("copy.profile"), None, &|_, _| ());
    read.map_or(true, |read| {
        !read.run.damaged.is_empty() || read.processes == whole.processes
    })
}

#[test]
fn a_zeroed_page_is_noticed_in_files_with_and_without_a_checksum() {
    let scratch = built("steps");
    scratch.run("touch stop; ./app; cp app.rsinst/*/*.profile ended");
    scratch.run("rm -r app.rsinst; RSINST_STORAGE=node ./app; cp app.rsinst/*/*.profile sent");
    let [ended, sent] = ["ended", "sent"].map(|name| fs::read(scratch.path(name)).unwrap());
    // As after a kill of the process and its keeper.
    let mut killed = ended.clone();
    killed[24] = 0;
    killed[112..120].fill(0);
    let old = fs::read(repository("tests/samples/heat-v1/run-1/rank0.profile")).unwrap();
    for (bytes, has_checksum) in [(ended, true), (sent, true), (killed, false), (old, false)] {
        scratch.write("whole.profile", &bytes);
        let whole = read(&scratch, "whole.profile");
        assert_eq!(whole.run.damaged, []);
        for page in 0..bytes.len() / 4096 {
            let mut harmed = bytes.clone();
            harmed[page * 4096..][..4096].fill(0);
            assert!(
                is_noticed_or_harmless(&scratch, &harmed, &whole),
                "page {page}"
            );
        }
        for offset in (40..bytes.len()).step_by(4999).filter(|_| has_checksum) {
            let mut harmed = bytes.clone();
            harmed[offset] ^= 1;
            assert!(
                is_noticed_or_harmless(&scratch, &harmed, &whole),
                "byte {offset}"
            );
        }
    }
}
