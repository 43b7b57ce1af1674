//! Missing, empty, foreign and damaged experiments, and seeded fuzzing of the reader.

use std::fs;

use rsinst_analysis::Summary;
use rsinst_report::terminal::{self, Screen, View, ViewOptions};

use super::synthetic::{Image, RUN, hybrid, hybrid_rank, single};
use super::{assert_line, assert_near, refusal, sample};
use crate::support::Scratch;

#[test]
fn what_is_no_experiment_is_refused_with_the_cause() {
    let scratch = Scratch::new();
    assert!(refusal(&scratch, "rsinst report").contains("no experiment in"));
    scratch.run("mkdir -p empty.rsinst hollow/run-1 pipes/run-1 && mkfifo pipes/run-1/a.profile");
    scratch
        .write("notes.txt", "hello")
        .write("source/main.c", "");
    scratch.write("blank/run-1/a.profile", "");
    Image::new().set(8, [3]).save(&scratch, "future/run-1", "a");
    for (experiment, expected) in [
        ("absent", "absent does not exist"),
        ("empty.rsinst", "empty.rsinst is empty"),
        ("hollow", "hollow/run-1 is empty"),
        ("pipes", "pipes/run-1 is empty"),
        ("notes.txt", "notes.txt is not an experiment"),
        ("source", "source is not an experiment"),
        (
            "blank",
            "blank/run-1/a.profile is damaged: the file is empty",
        ),
        ("future", "format version 3, which is newer"),
        ("--run 2 blank", "blank has no run 2"),
        ("--run 0 blank", "blank has no run 0"),
    ] {
        for command in ["report", "report --json", "top"] {
            let message = refusal(&scratch, &format!("rsinst {command} {experiment}"));
            assert!(message.contains(expected), "{message}");
        }
    }
}

#[test]
fn a_damaged_newest_run_points_to_the_others() {
    let scratch = hybrid();
    scratch.write("app.rsinst/run-b/0.profile", "RSINSTPF");
    let message = refusal(&scratch, "rsinst report");
    assert!(
        message.contains("truncated") && message.contains("run 2 of 2"),
        "{message}"
    );
    assert_eq!(scratch.report_of("--run 1").0["complete"], true);
}

#[test]
fn a_damaged_file_costs_only_its_process_and_is_named() {
    type Harm = fn(&mut Image);
    let harms: [(Harm, &str); 10] = [
        (|image| image.bytes.truncate(1000), "truncated to 1000 of"),
        (|image| image.bytes.truncate(100), "truncated to 100 of"),
        (
            |image| image.bytes.fill(b'x'),
            "does not start as an rsinst profile",
        ),
        (
            |image| image.bytes[256..].fill(0),
            "no description of the process",
        ),
        (
            |image| _ = image.set(16, (1_u64 << 37).to_le_bytes()),
            "truncated",
        ),
        (
            |image| _ = image.set(56, f64::NAN.to_le_bytes()),
            "clock rate at byte 56",
        ),
        (
            |image| _ = image.set(260, [7]),
            "impossible size at byte 256",
        ),
        (
            |image| _ = image.set(image.node + 12, [0xff; 4]),
            "a missing record",
        ),
        (
            |image| _ = image.set(image.node + 24, [0x7f; 8]),
            "an impossible time",
        ),
        (
            |image| _ = image.set(image.node + 8, (image.node as u32 / 64).to_le_bytes()),
            "calls itself",
        ),
    ];
    let scratch = hybrid();
    for (harm, cause) in harms {
        let mut image = hybrid_rank(1);
        harm(&mut image);
        image.save(&scratch, RUN, 1);
        let report = scratch.report().0;
        assert_eq!(report["complete"], false, "{cause}");
        assert_near(&report["metrics"]["time"], 20.0);
        let damage = &report["measurement"]["damaged_files"][0];
        assert_eq!(damage["file"], format!("{RUN}/1.profile"));
        assert!(
            damage["cause"].as_str().unwrap().contains(cause),
            "{damage}"
        );
    }
    assert_line(&scratch.run("rsinst report"), "run-a/1.profile is left out");
}

#[test]
fn a_damaged_image_does_not_cost_the_next_in_its_file() {
    let scratch = Scratch::new();
    let mut first = hybrid_rank(0);
    first.set(260, [7]);
    scratch.write(
        format!("{RUN}/node.profile"),
        [first.bytes, hybrid_rank(1).bytes].concat(),
    );
    let report = scratch.report().0;
    assert_eq!(report["process_list"][0]["rank"], 1);
    assert_eq!(
        report["measurement"]["missing_ranks"].to_string(),
        "[[0,0]]"
    );
}

#[test]
fn a_live_image_may_refer_to_what_the_copy_missed() {
    let scratch = single(|image| {
        image.set(24, [0]).spend("main", 1, 0.5).at("main > late");
        image
            .set(image.node + 12, [0xff; 4])
            .descend("later")
            .visit(1, 0.1)
    });
    let report = scratch.report();
    assert_eq!((report.visits("main"), report.visits("later")), (1, 0));
    assert_eq!(report.0["measurement"]["damaged_files"].to_string(), "[]");
}

#[test]
fn a_run_without_visits_says_so() {
    let screen = single(|image| image).run("rsinst report");
    assert_line(&screen, "No region was visited");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let hostile = "evil\x1b[2J\x07\u{9b}\r\u{202e}";
    let scratch = single(|image| {
        image
            .note("argument", hostile)
            .note("host", hostile)
            .note("warning", hostile);
        image.killed().spend(hostile, 1, 0.5).entered(0.5)
    });
    Image::new().save(&scratch, "other/run-1", "p");
    scratch.write(format!("{RUN}/{hostile}.profile"), "x");
    let commands = [
        "report",
        "report --callers",
        "report --threads",
        "top",
        "diff other",
    ];
    let output = commands.map(|command| scratch.run(&format!("rsinst {command} app.rsinst")));
    let refused = refusal(
        &scratch,
        &format!("rm {RUN}/only.profile; rsinst report app.rsinst"),
    );
    for text in output.into_iter().chain([refused]) {
        assert!(text.contains("evil?[2J"), "{text}");
        assert!(
            text.chars()
                .all(|c| c == '\n' || c.is_ascii() && !c.is_control())
        );
    }
}

/// A xorshift generator, so that a failure can be repeated.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % limit as u64) as usize
    }

    /// Changes a field of the header or of a record, or moves a record.
    fn mutate(&mut self, bytes: &mut [u8], used: &[usize]) {
        let unit = used[self.below(used.len())];
        let at = unit + 4 * self.below(15);
        match self.below(6) {
            0 => bytes[at + self.below(4)] ^= 1 << self.below(8),
            1 => bytes[at..at + 4].fill(0),
            2 => bytes[at..at + 8].fill(0xff),
            3 => bytes[24] = 0,
            4 => {
                let id = used[self.below(used.len())] as u32 / 64;
                bytes[unit + 8 + 4 * self.below(2)..][..4].copy_from_slice(&id.to_le_bytes());
            }
            _ => bytes.copy_within(unit..unit + 64, used[self.below(used.len())]),
        }
    }
}

/// Every report of a profile. None may panic, and the figures must stay numbers.
fn show_in_every_way(summary: &Summary) {
    assert!(summary.overall.total().is_finite() && summary.overall.total() >= 0.0);
    rsinst_report::write_json(summary, &mut std::io::sink()).unwrap();
    terminal::overview(summary, Screen::PLAIN);
    for view in [View::Tree, View::Callers, View::Threads] {
        terminal::view(summary, view, &ViewOptions::default(), Screen::PLAIN).unwrap();
    }
}

#[test]
fn fuzzed_images_are_read_or_refused() {
    let rounds = std::env::var("RSINST_FUZZ_ROUNDS").map_or(1000, |text| text.parse().unwrap());
    let scratch = Scratch::new();
    let path = scratch.path("fuzzed.profile");
    let seeds = [hybrid_rank(0).bytes, sample::first_file()];
    let mut dice = Dice(0x9e37_79b9_7f4a_7c15);
    let mut read = 0;
    for round in 0..rounds {
        let mut bytes = seeds[round % seeds.len()].clone();
        let units = (0..bytes.len()).step_by(64);
        let used: Vec<_> = units.filter(|&at| bytes[at..at + 64] != [0; 64]).collect();
        for _ in 0..=dice.below(4) {
            dice.mutate(&mut bytes, &used);
        }
        fs::write(&path, bytes).unwrap();
        match rsinst_formats::open(Some(&path), None, &|_, _| {}) {
            Ok(profile) => {
                show_in_every_way(&Summary::of(&profile));
                read += 1;
            }
            Err(error) => assert!(
                error.to_string().contains("fuzzed.profile"),
                "round {round}"
            ),
        }
    }
    assert!(
        (rounds / 10..rounds * 9 / 10).contains(&read),
        "{read} were read"
    );
}
