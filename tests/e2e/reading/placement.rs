//! Ranks and threads on made-up hosts with many cores and two NUMA nodes.

use super::synthetic::{Image, RUN, TEAM};
use crate::support::Scratch;

const SECONDS: f64 = 10.0;

/// A host with 16 processors.
#[derive(Clone, Copy)]
struct Host {
    allocated: u32,
    per_core: u32,
    /// The processors that the run and other programs keep busy.
    busy: f64,
}

const QUIET: Host = Host {
    allocated: 0,
    per_core: 1,
    busy: 4.0,
};

/// How often a thread moves, for how long it is displaced then, and whether it is on another node.
type Way = (u32, f64, bool);

const STAYS: Way = (0, 0.0, false);
const AWAY: Way = (0, 0.0, true);

fn travel(image: &mut Image, work: f64, (moves, displaced, is_away): Way) {
    let nanoseconds = |seconds: f64| ((seconds * 1e9) as u64).to_le_bytes();
    let thread = image.thread;
    image
        .bound_to("0-15")
        .set(thread + 36, moves.to_le_bytes())
        .set(thread + 40, nanoseconds(displaced))
        .set(thread + 48, nanoseconds(if is_away { work } else { 0.0 }));
}

fn finish(image: &mut Image, threads: usize, host: Host) {
    let hundredths = |seconds: f64| (seconds * 100.0) as u64;
    let record = image.lasting(SECONDS).exited(0).append(60, 64);
    let used = hundredths(SECONDS * threads as f64) as u32;
    let idle = hundredths(SECONDS * (16.0 - host.busy));
    image
        .set(152, used.to_le_bytes())
        .set(record + 8, 1_u64.to_le_bytes())
        .set(record + 24, (1 + hundredths(SECONDS)).to_le_bytes())
        .set(record + 32, idle.to_le_bytes())
        .set(record + 52, 16_u32.to_le_bytes())
        .set(record + 56, host.allocated.to_le_bytes())
        .set(record + 60, host.per_core.to_le_bytes());
}

fn findings(scratch: &Scratch) -> String {
    let report = scratch.report();
    let all = report.0["findings"].as_array().unwrap().iter();
    let all = all.map(|it| match it["kind"].as_str().unwrap() {
        "placement" => format!("{} {}", it["text"], it["advice"]).replace('"', ""),
        kind => kind.into(),
    });
    Vec::from_iter(all).join(" | ") + "\n"
}

/// Each thread has its seconds of work, and then waits for the others.
fn team(threads: &[(f64, Way)], host: Host) -> String {
    let mut image = Image::new();
    image.spend("main@1 > solve@10", 1, 0.0);
    for (number, &(work, way)) in threads.iter().enumerate() {
        if number > 0 {
            image.thread();
        }
        let [body, end] = ["for", "implicit barrier"].map(|it| format!("{TEAM} > omp {it}@12"));
        image.spend(TEAM, 1, 0.0).spend(&body, 1, work);
        travel(image.spend(&end, 1, SECONDS - work), work, way);
    }
    finish(&mut image, threads.len(), host);
    let scratch = Scratch::new();
    image.save(&scratch, RUN, "only");
    findings(&scratch)
}

fn ranks(library: &str, ranks: &[(f64, Way)], host: Host) -> String {
    let scratch = Scratch::new();
    for (rank, &(work, way)) in ranks.iter().enumerate() {
        let mut image = Image::of_rank(rank as i32, ranks.len() as i32);
        image
            .note("mpi", library)
            .spend("main@1 > solve@10", 1, work);
        image.spend("main@1 > MPI_Barrier", 1, SECONDS - work);
        travel(&mut image, work, way);
        finish(&mut image, 1, host);
        image.save(&scratch, RUN, rank);
    }
    findings(&scratch)
}

#[test]
fn moves_are_blamed_only_for_what_no_other_program_has_taken() {
    let restless = [(SECONDS, (90, 2.0, false)); 4];
    let said = [
        team(&restless, QUIET),
        ranks("Open MPI v4.1.4", &restless, QUIET),
        ranks("Intel(R) MPI Library 2021.9", &restless, QUIET),
    ];
    insta::assert_snapshot!(said.concat(), @"
    20% of thread time is lost by unbound threads that wait for a processor while others are idle; they changed processors at least 360 times. Bind the threads: OMP_PROC_BIND=spread OMP_PLACES=cores.
    20% of thread time is lost by unbound ranks that wait for a processor while others are idle; they changed processors at least 360 times. Bind each rank to a core of its own: mpirun --bind-to core, or srun -c 1 --cpu-bind=cores.
    20% of thread time is lost by unbound ranks that wait for a processor while others are idle; they changed processors at least 360 times. Bind each rank to a core of its own: I_MPI_PIN=on I_MPI_PIN_DOMAIN=core, or srun -c 1 --cpu-bind=cores.
    ");
    assert_eq!(team(&restless, Host { busy: 5.0, ..QUIET }), "\n");
    assert_eq!(team(&[(SECONDS, (900, 0.0, false)); 4], QUIET), "\n");
}

#[test]
fn another_numa_node_is_blamed_only_if_all_threads_there_are_slower() {
    let of = |[a, b, c, d]: [f64; 4]| [(a, STAYS), (b, STAYS), (c, AWAY), (d, AWAY)];
    let said = [
        team(&of([6.0, 6.1, 9.9, 10.0]), QUIET),
        ranks("MPICH Version: 4.0.2", &of([6.0, 6.1, 9.9, 10.0]), QUIET),
        team(&of([2.5, 5.0, 7.5, 10.0]), QUIET),
    ];
    insta::assert_snapshot!(said.concat(), @"
    39% of thread time is lost because 2 threads on another NUMA node than their process began on compute 1.6 times as long as the rest, probably as their memory is far away. Set OMP_PROC_BIND=spread OMP_PLACES=cores, and fill arrays first in parallel loops; or try numactl --interleave=all.
    39% of thread time is lost because 2 ranks on another NUMA node than their process began on compute 1.6 times as long as the rest, probably as their memory is far away. Bind each rank to a core of its own: mpirun --bind-to core, or srun -c 1 --cpu-bind=cores.
    thread_imbalance
    ");
    assert_eq!(team(&of([SECONDS; 4]), QUIET), "\n");
}

#[test]
fn cores_are_unused_only_if_they_are_the_jobs_and_idle() {
    let even = [(SECONDS, STAYS); 4];
    let job = |allocated, per_core, busy| Host {
        allocated,
        per_core,
        busy,
    };
    let said = [
        team(&even, job(16, 1, 4.0)),
        ranks("Open MPI v4.1.4", &even, job(16, 2, 4.0)),
    ];
    insta::assert_snapshot!(said.concat(), @"
    100% of thread time is computing on only 4 of the job's 16 cores, while the others are idle. Try more threads (OMP_NUM_THREADS), or ask for fewer cores. Code that waits for memory may gain nothing.
    100% of thread time is computing on only 4 of the job's 8 cores, while the others are idle. Try more ranks (-n), or ask for fewer cores. Code that waits for memory may gain nothing.
    ");
    for host in [QUIET, job(4, 1, 4.0), job(8, 2, 4.0), job(16, 1, 16.0)] {
        assert_eq!(team(&even, host), "\n");
    }
    assert_eq!(team(&even[..1], job(16, 1, 1.0)), "\n");
}

#[test]
fn waiting_on_a_crowded_machine_comes_with_a_caution() {
    let scratch = Scratch::new();
    for rank in 0..2 {
        let mut image = Image::of_rank(rank, 2);
        image
            .spend("main@1", 1, 4.0)
            .spend("main@1 > MPI_Recv", 9, 6.0);
        finish(&mut image, 1, QUIET);
        let host = image.bytes.len() - 64;
        image
            .set(host + 40, 5_000_000_000_u64.to_le_bytes())
            .set(host + 48, [1]);
        image.save(&scratch, RUN, rank);
    }
    let advice = &scratch.report().0["findings"][0]["advice"];
    insta::assert_snapshot!(advice.as_str().unwrap(), @"Threads waited 50% of their time for a processor, which may be the cause: measure again with enough free ones. Otherwise: Compute while messages travel (MPI_Isend, MPI_Irecv), or give each rank more work.");
}

#[test]
fn tiny_messages_are_blamed_for_the_turns_that_they_wait_for() {
    let first = |queued: u64| {
        let scratch = Scratch::new();
        for rank in 0..2 {
            let mut image = Image::of_rank(rank, 2);
            image.spend("main@1", 1, 2.0);
            image.spend("main@1 > MPI_Send", 2000, 8.0);
            finish(&mut image, 1, QUIET);
            let host = image.bytes.len() - 64;
            image
                .set(host + 40, queued.to_le_bytes())
                .set(host + 48, [1]);
            image.save(&scratch, RUN, rank);
        }
        scratch.report().0["findings"][0]["kind"].clone()
    };
    assert_eq!(first(0), "point_to_point");
    assert_eq!(first(4_000_000_000), "tiny_messages");
}
