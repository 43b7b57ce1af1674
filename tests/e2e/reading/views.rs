//! The terminal's overview and views, colour, completions and the manual.

use super::synthetic::{hybrid, single};
use super::{assert_line, refusal};
use crate::support::Scratch;

#[test]
fn the_overview_has_shares_hot_regions_and_the_tree() {
    let screen = hybrid().run("TZ=UTC rsinst report");
    for line in [
        "10.0 s with 2 ranks x 2 threads on node1, started 2023-11-14 22:13 UTC (app.rsinst)",
        "Thread time 40.0 s: computation 47.5%, MPI 15.0%, OpenMP waiting 12.5%, idle threads 25.0%",
        "load balance 59% x communication 80%",
        "solve: omp for 15.0 s 50.0% 20 1.20x 1.33x app.c:12",
        "MPI_Allreduce 5.00 s 16.7% 10 1.40x in main",
        "main 30.0 s 100.0% 1.00 s 2 app.c:1",
    ] {
        assert_line(&screen, line);
    }
}

#[test]
fn the_overview_fits_one_screen_whatever_the_program() {
    let scratch = single(|image| {
        image.note("argument", &"x".repeat(500));
        for line in 1..200 {
            let name = "計算".repeat(line);
            image.spend(
                &format!("main > {name}@{line} > inner@{line}"),
                1 << 40,
                0.01,
            );
        }
        image.lasting(2.0)
    });
    let screen = scratch.run("rsinst report");
    assert!((30..=45).contains(&screen.lines().count()), "{screen}");
    let columns = |line: &str| {
        line.chars()
            .map(|c| 1 + usize::from(!c.is_ascii()))
            .sum::<usize>()
    };
    assert!(screen.lines().all(|line| columns(line) <= 100), "{screen}");
}

#[test]
fn each_view_shows_its_rows() {
    let scratch = hybrid();
    for (arguments, present, absent) in [
        (
            "--tree",
            "omp implicit barrier 5.00 s 16.7% 5.00 s 20",
            "Hottest",
        ),
        ("--depth 2", "solve 23.0 s 76.7% 3.00 s 10", "omp"),
        ("--tree --min 10%", "MPI_Allreduce", "MPI_Send"),
        ("--tree --match ALLRED", "main 30.0 s", "solve"),
        (
            "--flat --match 'MPI_*d'",
            "MPI_Send 1.00 s 3.3% 1.00 s 8",
            "MPI_Allreduce",
        ),
        (
            "--flat --metric bytes_sent",
            "MPI_Send 8.00 KiB 100.0%",
            "solve",
        ),
        (
            "--flat --metric visits",
            "solve 10 11.1% 70 10",
            "Call tree",
        ),
        ("--metric mpi", "main 6.00 s 100.0% 0 s", "solve"),
        (
            "--metric omp_idle_threads",
            "solve 3.00 s 30.0% 3.00 s",
            "omp for",
        ),
        (
            "--flat --metric imbalance",
            "omp for 5.00 s 100.0%",
            "MPI_Send",
        ),
        (
            "--callers --match send",
            "from main 1.00 s 3.3% 1.00 s 8 app.c:1",
            "solve",
        ),
        (
            "--ranks",
            "rank 1 14.0 s 0.93 8.00 s 4.00 s 2.00 s 6.00 s node1",
            "thread 0",
        ),
        (
            "--ranks --match solve",
            "rank 0 13.5 s 1.17 node1",
            "computation",
        ),
        (
            "--threads --metric comp",
            "rank 0 thread 1 3.00 s 0.63",
            "idle",
        ),
        (
            "--metrics",
            "Collective 5.00 s 12.5% mpi_collective",
            "mpi_io",
        ),
        ("--metrics --depth 2", "Execution 30.0 s", "Computation 1"),
        ("--metrics --min 10%", "mpi_collective", "mpi_point2point"),
        ("--threads --min 30%", "rank 1 thread 0 10.0 s", "thread 1"),
        ("--ranks --metric MPI", "Process mpi of mean", "computation"),
        (
            "--flat --depth 1 2>&1",
            "--depth has no effect",
            "Call tree",
        ),
        ("--metrics", "MPI 70.0% 87.5% 80.0%", "pthread"),
    ] {
        let screen = scratch.run(&format!("rsinst report {arguments}"));
        assert_line(&screen, present);
        assert!(!screen.contains(absent), "`{absent}` in\n{screen}");
    }
}

#[test]
fn idle_time_and_imbalance_fall_on_the_threads_that_have_them() {
    // The loop takes the threads 6, 3, 4 and 2 s, so its mean is 3.75 s.
    let scratch = hybrid();
    for (metric, values) in [
        ("imbalance_above", ["2.25 s", "0 s", "250 ms", "0 s"]),
        ("imbalance_below", ["0 s", "750 ms", "0 s", "1.75 s"]),
        ("imbalance", ["2.25 s", "750 ms", "250 ms", "1.75 s"]),
        ("omp_idle_threads", ["0 s", "4.00 s", "0 s", "6.00 s"]),
        (
            "omp_idle_threads --match solve",
            ["0 s", "1.50 s", "0 s", "1.50 s"],
        ),
    ] {
        let screen = scratch.run(&format!("rsinst report --threads --metric {metric}"));
        for (index, value) in values.iter().enumerate() {
            let (rank, thread) = (index / 2, index % 2);
            assert_line(&screen, &format!("rank {rank} thread {thread} {value}"));
        }
    }
}

#[test]
fn only_figures_that_are_estimates_or_bounds_are_marked() {
    let scratch = single(|image| {
        image.spend("main@1 > setup@2 > step@3", 1, 0.25);
        image.spend("main@1 > solve@4", 1, 0.25);
        image
            .spend("main@1 > solve@4 > step@3", 1000, 0.5)
            .sampled();
        image.spend("main@1 > tiny@5", 70, 0.0).stopped()
    });
    let tree = scratch.run("rsinst report --tree");
    for line in [
        "step 250 ms 25.0% 250 ms 1 ",
        "step ~500 ms 50.0% ~500 ms 1,000",
        "solve 750 ms 75.0% ~250 ms 1 ",
        "tiny - 0.0% - >70",
    ] {
        assert_line(&tree, line);
    }
    let callers = scratch.run("rsinst report --callers");
    assert_line(&callers, "from solve ~500 ms");
    assert_line(&callers, "from setup 250 ms");
    let visits = scratch.run("rsinst report --metric visits");
    assert_line(&visits, "step 1,000 93.3% 1,000 1,000");
    let paths = scratch.report().0["call_paths"].clone();
    let paths = paths.as_array().unwrap().iter();
    assert_eq!(
        paths.filter(|path| path["fidelity"] == "sampled").count(),
        1
    );
}

#[test]
fn a_choice_that_matches_nothing_is_an_error() {
    let scratch = hybrid();
    assert!(refusal(&scratch, "rsinst report --metric flops").contains("no metric `flops`"));
    assert!(refusal(&scratch, "rsinst report --match nope").contains("matches `nope`"));
    for arguments in ["--min lots", "--depth 0", "--tree --flat", "--json --tree"] {
        let status = scratch
            .attempt(&format!("rsinst report {arguments}"))
            .status;
        assert_eq!(status.code(), Some(2), "{arguments}");
    }
}

#[test]
fn colour_is_for_terminals_only() {
    let scratch = hybrid();
    let on_terminal = |variables: &str| {
        let line =
            format!("env -u NO_COLOR TERM=xterm {variables} script -qec 'rsinst report' /dev/null");
        scratch.run(&line).contains('\x1b')
    };
    assert!(on_terminal(""));
    assert!(!on_terminal("NO_COLOR=1"));
    assert!(!scratch.run("TERM=xterm rsinst report").contains('\x1b'));
}

#[test]
fn bash_completes_options_and_the_manual_has_a_page_for_each_command() {
    let scratch = Scratch::new();
    let script = "source <(rsinst completions bash)
        COMP_WORDS=(rsinst report --cal) COMP_CWORD=2
        _rsinst rsinst --cal report && echo \"${COMPREPLY[@]}\"";
    assert_eq!(
        scratch.write("try.sh", script).run("bash try.sh"),
        "--callers\n"
    );
    assert!(scratch.run("rsinst man").contains(".TH rsinst 1"));
    assert!(
        scratch
            .run("rsinst man pages && cat pages/rsinst-diff.1")
            .contains(r"fail\-above")
    );
}
