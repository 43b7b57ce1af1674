//! Secrets in macros and command lines reach nothing that rsinst writes.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Scratch, repository};

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/unchanged/secrets.c");
    scratch
}

#[test]
fn debug_information_with_macros_stays_out_of_the_experiment() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/sampling/burn.h");
    scratch.write(
        "a.c",
        "#include \"burn.h\"\nint main(void) { burn(0.05); }\n",
    );
    scratch.run_undisturbed(
        "rsinst gcc -g3 -DAPI_KEY=HUSH1 a.c -o a && ./a && ls a.rsinst/binaries/*",
    );
    assert_eq!(scratch.report().0["lines"][0]["line"], 9);
    assert_eq!(scratch.run("grep -rla HUSH a.rsinst || true"), "");
}

#[test]
fn no_file_holds_a_secret() {
    let scratch = scratch();
    scratch.run(
        "set -e; mkdir out
         rsinst gcc -O2 -Wall -DAPI_KEY=HUSH1 -D PLAIN=HUSH2 -Wp,-DOTHER=HUSH3 -c secrets.c -o out/a.o
         cd out; rsinst gcc -s -DAPI_KEY=HUSH1 a.o -o a
         RSINST_TRACE=1 OMP_LICENCE_KEY=HUSH4 ./a --password=HUSH5 https://me:HUSH6@host/x
         rsinst run -o script sh -c 'API_KEY=HUSH7 ./a --token HUSH8; env DB_PASS=HUSH9 true'
         rsinst report --html page.html a.rsinst; rsinst report --json script > script.json
         rsinst export --format otf2 -o trace a.rsinst; rsinst regions --json a > regions.json",
    );
    assert_eq!(scratch.run("grep -rla HUSH out || true"), "");
    let run = &scratch.report_of("out/a.rsinst").0["run"];
    assert_eq!(
        run["command"],
        json!(["./a", "--password=***", "https://***@host/x"])
    );
    assert_eq!(run["builds"][0]["flags"], "-O2 -DAPI_KEY -DPLAIN -DOTHER");
}

#[test]
fn the_runtime_masks_as_the_specification_says() {
    let scratch = scratch();
    scratch.run("rsinst gcc secrets.c -o a");
    let cases = fs::read_to_string(repository("spec/secret-cases.txt")).unwrap();
    for case in cases.lines().filter(|line| !line.starts_with('#')) {
        let (given, shown) = case.split_once(" => ").unwrap_or((case, case));
        let mut program = scratch.command(scratch.path("a"));
        assert!(program.args(given.split(" | ")).status().unwrap().success());
        let stored = scratch.run(
            "cat a.rsinst/*/*.profile | tr '\\0' '\\n' | grep -a -A1 -x argument \
             | grep -a -v -x -e argument -e --; rm -r a.rsinst",
        );
        assert_eq!(Vec::from_iter(stored.lines().skip(1)).join(" | "), shown);
    }
}

/// How many runs `diff` takes for repeats of the newest, itself included.
fn repeats(scratch: &Scratch) -> usize {
    let diff = scratch.run("rsinst diff --json a.rsinst a.rsinst");
    let diff: Value = serde_json::from_str(&diff).unwrap();
    diff["after"].as_array().unwrap().len()
}

#[test]
fn diff_tells_runs_apart_by_what_is_masked() {
    let scratch = scratch();
    for (size, key, expected) in [
        (1, "a", 1),
        (1, "a", 2),
        (1, "b", 1),
        (2, "a", 1),
        (1, "a", 3),
    ] {
        scratch.run(&format!(
            "rsinst gcc -DN={size} secrets.c -o a && ./a --key={key}"
        ));
        assert_eq!(repeats(&scratch), expected, "{size} {key}");
    }
}

#[test]
fn the_digests_depend_on_a_key_that_stays_with_the_user() {
    let scratch = scratch();
    let digests = |cache: &str, variable: &str| {
        scratch.run(&format!(
            "set -e; export RSINST_CACHE=$PWD/{cache} {variable}; rm -rf a.rsinst
             rsinst gcc -DN=1 secrets.c -o a; ./a --key=a; cksum < a
             cat a.rsinst/*/*.profile | tr '\\0' '\\n' | grep -a -A1 -x withheld | tail -1"
        ))
    };
    let (one, other) = (digests("one", ""), digests("other", ""));
    assert_eq!(one, digests("one", ""));
    assert!(one.lines().zip(other.lines()).all(|(a, b)| a != b));
    assert_eq!(scratch.run("stat -c %a one/key-*"), "600\n");
    let reproducible = ["one", "other"].map(|cache| digests(cache, "SOURCE_DATE_EPOCH=1"));
    assert_eq!(
        reproducible[0].lines().next(),
        reproducible[1].lines().next()
    );
}
