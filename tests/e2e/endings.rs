//! However a job ends, its status and output are the plain program's, and every visit is kept.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::guest::STORAGES;
use crate::support::{Report, Scratch, text};

fn faults(source: &str, compiler: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/faults/{source}"));
    scratch.run(&format!("{compiler} -O2 {source} -o plain"));
    scratch.run(&format!(
        "rsinst -strict -functions=all {compiler} -O2 {source} -o app"
    ));
    scratch
}

/// Starts a shell line in a process group of its own, and waits until it prints a line.
fn start(scratch: &Scratch, line: &str) -> Child {
    let mut shell = scratch.command("sh");
    shell
        .args(["-c", line])
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = shell.process_group(0).spawn().unwrap();
    let mut first = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut first)
        .unwrap();
    assert_eq!(first, "ready\n");
    child
}

fn signal_group(scratch: &Scratch, child: &Child, signal: i32) {
    scratch.run(&format!("env kill -s {signal} -- -{}", child.id()));
}

/// The regions in which threads stood at the end.
fn positions(report: &Report) -> Vec<String> {
    let processes = report.0["process_list"].as_array().unwrap();
    let threads = processes
        .iter()
        .flat_map(|p| p["threads"].as_array().unwrap());
    let regions = threads.filter_map(|thread| thread["position"]["region"].as_str());
    regions.map(String::from).collect()
}

#[test]
fn every_ending_keeps_status_output_and_visits() {
    // The scenario, the visits of `work`, whether the run is complete, and if not, where it stood.
    let scenarios = [
        ("normal", 100, None),
        ("exit", 100, None),
        ("_exit", 100, Some("main")),
        ("abort", 100, Some("main")),
        ("segv", 100, Some("write_nowhere")),
        ("overflow", 100, Some("overflow")),
        ("handler", 100, None),
        ("exec", 100, Some("main")),
        ("fork", 110, None),
        ("threads", 2100, None),
        ("deep", 100, None),
        ("chdir", 100, None),
        ("closefds", 100, None),
        ("parallel-exit", 100, None),
    ];
    let scratch = faults("faults.c", "gcc -fopenmp -pthread");
    for (scenario, visits, stood) in scenarios {
        let limits = "ulimit -c 0; ulimit -s 8192";
        let plain = scratch.attempt(&format!("{limits}; exec ./plain {scenario}"));
        for storage in STORAGES {
            let experiment = format!("{scenario}-{storage}");
            let settings = format!("RSINST_STORAGE={storage} RSINST_OUT={experiment}");
            let measured = scratch.attempt(&format!("{limits}; {settings} exec ./app {scenario}"));
            assert_eq!(measured, plain, "{experiment}");
            let report = scratch.report_of(&experiment);
            assert_eq!(report.visits("work"), visits, "{experiment}");
            assert_eq!(report.path_visits("main > work"), 100, "{experiment}");
            assert_eq!(report.0["complete"], stood.is_none(), "{experiment}");
            if let Some(region) = stood {
                assert_eq!(positions(&report), [region], "{experiment}");
            }
        }
    }
}

#[test]
fn a_process_that_is_killed_in_a_hang_has_its_time() {
    let scratch = faults("faults.c", "gcc -fopenmp -pthread");
    for (storage, signal) in STORAGES.iter().flat_map(|s| [2, 15, 9].map(|n| (s, n))) {
        let experiment = format!("{storage}-{signal}");
        let settings = format!("RSINST_STORAGE={storage} RSINST_OUT={experiment}");
        let before_start = Instant::now();
        let mut child = start(
            &scratch,
            &format!("exec env --default-signal {settings} ./app wait"),
        );
        let hanging = Instant::now();
        sleep(Duration::from_millis(if signal == 9 { 2500 } else { 100 }));
        let running = scratch.report_of(&experiment);
        assert_eq!(
            (running.visits("work"), &running.0["complete"]),
            (100, &false.into())
        );

        let hung = hanging.elapsed().as_secs_f64();
        signal_group(&scratch, &child, signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        let report = scratch.report_of(&experiment);
        assert_eq!(report.0["complete"], false);
        assert_eq!(positions(&report), ["wait_a_minute"]);
        let time = report.sum("wait_a_minute", "time_inclusive");
        assert!(
            time > hung - 1.0 && time < before_start.elapsed().as_secs_f64(),
            "{time}"
        );
    }
}

#[test]
fn every_ending_of_an_mpi_job_keeps_status_and_visits() {
    let scratch = faults("faults_mpi.c", "mpicc");
    for scenario in ["normal", "abort", "nofinalize"] {
        let plain = scratch.attempt(&format!("mpirun -np 2 ./plain {scenario}"));
        for storage in STORAGES {
            let experiment = format!("{scenario}-{storage}");
            let settings = format!("RSINST_STORAGE={storage} RSINST_OUT={experiment}");
            let measured = scratch.attempt(&format!("{settings} mpirun -np 2 ./app {scenario}"));
            assert_eq!(measured.status, plain.status, "{}", text(&measured.stderr));
            let report = scratch.report_of(&experiment);
            assert_eq!(report.visits("work"), 200, "{experiment}");
            assert_eq!(report.0["complete"], scenario == "normal", "{experiment}");
        }
    }
}

#[test]
fn a_deadlocked_mpi_job_shows_where_its_ranks_stood() {
    let scratch = faults("faults_mpi.c", "mpicc");
    for storage in STORAGES {
        let settings = format!("RSINST_STORAGE={storage} RSINST_OUT={storage}");
        let mut launcher = start(
            &scratch,
            &format!("{settings} exec mpirun -np 2 ./app hang"),
        );
        let start = Instant::now();
        while scratch.report_of(storage).visits("MPI_Recv") < 2 {
            assert!(start.elapsed().as_secs() < 50);
        }
        signal_group(&scratch, &launcher, 15);
        launcher.wait().unwrap();
        let report = scratch.report_of(storage);
        assert_eq!(report.visits("work"), 200);
        assert_eq!(positions(&report), ["MPI_Recv", "MPI_Recv"]);
    }
}

#[test]
fn kills_of_all_processes_at_random_moments_each_leave_a_consistent_run() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/runtime/restless.c");
    scratch.run("rsinst -functions=all gcc -O2 -fopenmp -pthread restless.c -o app");
    let mut random = 1_u32;
    for kill in 0..220 {
        let (storage, spares_keeper) = (STORAGES[kill % 2], kill >= 200);
        let mut shell = start(&scratch, &format!("RSINST_STORAGE={storage} ./app; true"));
        // A snapshot counts once an entry of its file gives it a length.
        let has_begun = match storage {
            "node" => "od -An -w64 -tu8 -j64 -N256 app.rsinst/*/*.snapshot | awk '$3' | grep -q .",
            _ => "grep -qs argument app.rsinst/*/*",
        };
        scratch.run(&format!("until {has_begun}; do sleep 0.01; done"));
        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        // Some kills come about when the keeper writes again.
        let late = if kill % 10 == 1 { 90_000 } else { 0 };
        sleep(Duration::from_micros(late + u64::from(random >> 19)));
        let name = if spares_keeper { "-x app" } else { "" };
        scratch.run(&format!("pkill -KILL -P {} {name}", shell.id()));
        shell.wait().unwrap();
        let report = scratch.report_of("app.rsinst");
        let is_exact = spares_keeper || storage == "direct";
        assert!((if is_exact { 10 } else { 0 }..=10).contains(&report.visits("prepare")));
        assert_eq!(report.0["complete"], false);
        assert_eq!(
            report.0["measurement"]["damaged_files"],
            serde_json::json!([])
        );
        let most =
            report.0["wall_time"].as_f64().unwrap() * report.0["locations"].as_f64().unwrap();
        assert!(report.sum("main", "time_inclusive") <= most * 1.01);
        fs::remove_dir_all(scratch.path("app.rsinst")).unwrap();
    }
}

#[test]
fn trouble_with_the_output_costs_one_warning() {
    let scratch = faults("faults.c", "gcc -fopenmp -pthread");
    let small_disk = |size| {
        format!(
            "mkdir -p disk; unshare -rm sh -c 'mount -t tmpfs -o size={size} none disk && RSINST_OUT=disk/out ./app deep && rsinst report --json disk/out > full.json; true'"
        )
    };
    let troubles = [
        ("RSINST_OUT=/dev/null/out ./app deep".into(), "not a folder"),
        ("ulimit -f 0; ./app deep".into(), "file-size limit"),
        (
            "ulimit -f 400; RSINST_OUT=limited ./app deep".into(),
            "file-size limit",
        ),
        (
            "ulimit -f 400; RSINST_STORAGE=node ./app deep".into(),
            "file-size limit",
        ),
        (small_disk("8k"), "disk is full"),
        (small_disk("256k"), "disk is full"),
        (
            "RSINST_ADAPT=sometimes ./app deep".into(),
            "not auto, count or off",
        ),
    ];
    for (line, cause) in troubles {
        let output = scratch.attempt(&line);
        let errors = text(&output.stderr);
        let warnings: Vec<_> = errors.lines().filter(|line| line.contains(cause)).collect();
        assert!(output.status.success(), "{line}: {errors}");
        assert_eq!(text(&output.stdout), "ready\n", "{line}");
        assert_eq!(warnings.len(), 1, "{line}: {errors}");
    }
    let full = fs::read(scratch.path("full.json")).unwrap();
    for report in [
        scratch.report_of("limited"),
        Report(serde_json::from_slice(&full).unwrap()),
    ] {
        assert_eq!(report.visits("work"), 100);
        assert_eq!(report.0["measurement"]["out_of_space"], true);
        let dropped = report.0["measurement"]["dropped_visits"].as_u64().unwrap();
        assert_eq!(report.visits("descend") + dropped, 50_001);
    }
}

#[test]
fn a_disabled_measurement_writes_nothing() {
    let scratch = faults("faults.c", "gcc -fopenmp -pthread");
    let output = scratch.attempt("RSINST_ENABLE=0 ./app parallel-exit");
    assert_eq!(output, scratch.attempt("./plain parallel-exit"));
    assert!(!scratch.path("app.rsinst").exists());
}
