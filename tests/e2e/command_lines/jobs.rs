//! A property of all the commands that the wrapper makes of one: each gives the compiler its search
//! paths and macros in an order that means the same. `namesakes` holds the orders that are assumed
//! here against the real compilers.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::support::Scratch;

const VALUED: [&str; 9] = [
    "-I",
    "-D",
    "-U",
    "-isystem",
    "-idirafter",
    "-J",
    "-module",
    "-fintrinsic-modules-path",
    "-o",
];

/// A compiler, its flag for new modules, and where it looks for a module, by flag or by place.
#[rustfmt::skip]
const COMPILERS: &[(&str, &str, &str)] = &[
    ("gcc", "", "-I"),
    ("clang", "", "-I"),
    ("icx", "", "-I"),
    ("gfortran", "-J", ". source -I -J"),
    ("flang", "-J", ". -I -J"),
    ("ifx", "-module", "-module . source -I -isystem -idirafter"),
];

/// The flags of `VALUED` with their values, and the source.
struct Job {
    flags: Vec<(&'static str, String)>,
    source: String,
}

impl Job {
    fn read(line: &str) -> Self {
        let mut words = line.split(' ').skip(1).filter(|word| *word != "-Xclang");
        let (mut flags, mut source) = (Vec::new(), String::new());
        while let Some(word) = words.next() {
            match VALUED.iter().find(|flag| word.starts_with(**flag)) {
                Some(flag) if word == *flag => flags.push((*flag, words.next().unwrap().into())),
                Some(flag) => flags.push((*flag, word[flag.len()..].into())),
                None if word.contains("/main.") => source = word.into(),
                None => {}
            }
        }
        Self { flags, source }
    }

    fn only(&self, wanted: &[&str]) -> Vec<&(&str, String)> {
        let flags = self.flags.iter();
        flags.filter(|flag| wanted.contains(&flag.0)).collect()
    }

    /// The user's folders in the order of their first search. Private ones have absolute paths.
    fn search(&self, order: &str) -> Vec<&str> {
        let folders = order.split(' ').flat_map(|place| match place {
            "." => vec!["."],
            "source" => vec![self.source.rsplit_once('/').unwrap().0],
            flag => self.only(&[flag]).iter().map(|flag| &*flag.1).collect(),
        });
        let mut searched = Vec::new();
        for folder in folders {
            if !folder.starts_with('/') && !searched.contains(&folder) {
                searched.push(folder);
            }
        }
        searched
    }
}

fn flag() -> impl Strategy<Value = String> {
    let spelling = prop::sample::select(&VALUED[..5]);
    let value = prop::sample::select(vec!["a", "b", "c", "src"]);
    let blank = prop::sample::select(vec!["", " "]);
    prop_oneof![
        4 => (spelling, blank, value).prop_map(|parts| [parts.0, parts.1, parts.2].concat()),
        1 => prop::sample::select(vec!["-O2", "-g", "-fopenmp", "-MD"]).prop_map(String::from),
    ]
}

#[test]
fn search_paths_and_macros_reach_each_job_in_an_equivalent_order() {
    let scratch = Scratch::new();
    for name in ["src/main.c", "src/main.F90"] {
        scratch.write(name, "");
    }
    // A dry run goes by the compiler's name.
    for (compiler, ..) in COMPILERS {
        scratch.run(&format!("touch {compiler} && chmod +x {compiler}"));
    }
    let lines = (
        prop::sample::select(COMPILERS),
        prop::collection::vec(flag(), 0..8),
        any::<[prop::sample::Index; 2]>(),
        any::<[bool; 2]>(),
    );
    let mut runner = TestRunner::new(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let outcome = runner.run(
        &lines,
        |(compiler, mut words, places, [links, has_output])| {
            let (compiler, output_flag, order) = compiler;
            let suffix = if output_flag.is_empty() { "c" } else { "F90" };
            words.insert(
                places[0].index(words.len() + 1),
                format!("src/main.{suffix}"),
            );
            if has_output && !output_flag.is_empty() {
                words.insert(
                    places[1].index(words.len() + 1),
                    format!("{output_flag} out"),
                );
            }
            words.extend((!links).then(|| "-c".into()));
            let line = format!("./{compiler} {}", words.join(" "));
            let plain = Job::read(&line);
            let printed = scratch.run(&format!("rsinst -dry-run {line}"));
            let jobs = Vec::from_iter(printed.lines().map(Job::read));
            let is_rewritten =
                |job: &&Job| job.source.starts_with('/') && !job.source.ends_with(".o");
            prop_assert!(jobs.iter().any(|job| is_rewritten(&job)), "{}", printed);
            for job in jobs.iter().filter(|job| job.source == plain.source) {
                prop_assert_eq!(job.only(&VALUED[..7]), plain.only(&VALUED[..7]));
            }
            for job in jobs.iter().filter(is_rewritten) {
                let (mut searched, mut wanted) = (job.search(order), plain.search(order));
                if compiler == "ifx" {
                    prop_assert_eq!(job.only(&["-D", "-U"]), plain.only(&["-D", "-U"]));
                    // No flag comes before the working folder; modules that it would hide are copied.
                    searched.retain(|folder| *folder != ".");
                    wanted.retain(|folder| *folder != ".");
                }
                prop_assert_eq!(searched, wanted, "{}", printed);
            }
            Ok(())
        },
    );
    outcome.unwrap();
}
