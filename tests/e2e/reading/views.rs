//! The terminal's overview and views, colour, completions and the manual.

use super::refusal;
use super::synthetic::{hybrid, on_device, single};
use crate::snapshots::{assert_outputs, assert_snapshot, transcript};
use crate::support::Scratch;

#[track_caller]
fn assert_views(name: &str, scratch: &Scratch, views: &[&str]) {
    let lines = views.iter().map(|view| format!("rsinst report {view}"));
    assert_snapshot(name, &transcript(scratch, lines));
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
    let views = [
        "",
        "--tree",
        "--depth 2",
        "--tree --min 10%",
        "--tree --match ALLRED",
        "--flat --match 'MPI_*d'",
        "--flat --metric bytes_sent",
        "--flat --metric visits",
        "--flat --metric imbalance",
        "--flat --depth 1",
        "--metric time",
        "--metric mpi",
        "--metric omp_idle_threads",
        "--callers --match send",
        "--ranks",
        "--ranks --match solve",
        "--ranks --metric MPI",
        "--threads --metric comp",
        "--threads --min 30%",
        "--metrics",
        "--metrics --depth 2",
        "--metrics --min 10%",
    ];
    assert_views("hybrid-views", &hybrid(), &views);
}

/// The loop takes the threads 6, 3, 4 and 2 s, so its mean is 3.75 s.
#[test]
fn idle_time_and_imbalance_fall_on_the_threads_that_have_them() {
    let views = [
        "--threads --metric imbalance_above",
        "--threads --metric imbalance_below",
        "--threads --metric imbalance",
        "--threads --metric omp_idle_threads",
        "--threads --metric omp_idle_threads --match solve",
    ];
    assert_views("hybrid-threads", &hybrid(), &views);
}

#[test]
fn kernels_and_copies_have_their_launches_device_time_and_bytes() {
    assert_outputs(
        "device",
        &on_device(),
        "app.rsinst",
        &["", "--flat", "--ranks"],
        8,
    );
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
    let views = ["", "--tree", "--callers", "--metric visits"];
    assert_outputs("marks", &scratch, "app.rsinst", &views, 8);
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
        "--callers --calls\n"
    );
    assert!(scratch.run("rsinst man").contains(".TH rsinst 1"));
    assert!(
        scratch
            .run("rsinst man pages && cat pages/rsinst-diff.1")
            .contains(r"fail\-above")
    );
}
