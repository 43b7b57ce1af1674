//! The wrapper's tables of flags, held against what the compilers say of their own.

use std::collections::BTreeSet;

use crate::support::{Scratch, text};

/// Flags that end the driver before it has read its other arguments.
fn is_question(flag: &str) -> bool {
    let starts = [
        "print",
        "dumpm",
        "dumpv",
        "dumps",
        "dumpf",
        "version",
        "autocomplete",
        "cc1",
    ];
    let name = flag.trim_start_matches('-');
    name.is_empty() || name.contains("help") || starts.iter().any(|start| name.starts_with(start))
}

/// The flags that start the lines of a command's output, short of those with a joined value.
fn listed(scratch: &Scratch, command: &str) -> BTreeSet<String> {
    let output = scratch.run(command);
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-_+=".contains(c);
    let starts = output
        .lines()
        .filter_map(|line| line.trim_start().split(|c| !is_part(c)).next());
    starts
        .filter(|flag| flag.starts_with('-') && !flag.contains('=') && !is_question(flag))
        .map(String::from)
        .collect()
}

/// The commands that rsinst makes of a line.
fn jobs(scratch: &Scratch, line: &str) -> Vec<Vec<String>> {
    let mut rsinst = scratch.command("rsinst");
    let output = rsinst
        .arg("-dry-run")
        .args(line.split(' '))
        .output()
        .unwrap();
    let words = |job: &str| job.split(' ').map(String::from).collect();
    text(&output.stdout).lines().map(words).collect()
}

/// Whether some command has the flag without its value, or the value without the flag.
fn parts(scratch: &Scratch, compiler: &str, flag: &str, value: &str) -> bool {
    let source = if compiler == "ifx" { "a.f90" } else { "a.c" };
    scratch.write(source, "").write(value, "");
    let jobs = jobs(scratch, &format!("{compiler} {flag} {value} {source} -c"));
    assert!(!jobs.is_empty(), "{compiler} {flag}");
    // The wrapper has its own use for these.
    let needs_value = !["-o", "-x", "-I", "-J", "-Xclang", "-module"].contains(&flag);
    let is_broken = |pair: &[String]| match (pair[0] == flag, pair[1] == value) {
        (true, false) => needs_value,
        (false, true) => match &*pair[0] {
            "-x" | "-o" => false,
            // The folder of new modules is still searched.
            "-I" => flag != "-module",
            _ => true,
        },
        _ => false,
    };
    jobs.iter().any(|job| job.windows(2).any(is_broken))
}

/// Asserts that rsinst keeps the next word with each of these flags that the driver wants one for.
#[track_caller]
fn keeps_values(scratch: &Scratch, compiler: &str, flags: BTreeSet<String>) {
    assert!(flags.len() > 50 && flags.contains("-isystem"), "{flags:?}");
    let lacks_value = |words: &str| {
        let complaint = scratch.attempt(&format!("{compiler} -### {words}")).stderr;
        text(&complaint).contains("missing")
    };
    // A flag whose value is joined lacks it whatever follows.
    let wants_value = |flag: &String| lacks_value(flag) && !lacks_value(&format!("{flag} value.c"));
    let parted = flags
        .into_iter()
        .filter(|flag| parts(scratch, compiler, flag, "value.c"));
    assert_eq!(
        Vec::from_iter(parted.filter(wants_value)),
        [""; 0],
        "{compiler}"
    );
}

/// Gives the driver all its flags at once, each before a missing file, which it reports if it is
/// no value.
fn keeps_llvms_values(toolchain: &str, compiler: &str) {
    let scratch = Scratch::with(&[toolchain]);
    let help = format!("{compiler} --autocomplete=- && {compiler} --help-hidden");
    let mut flags = listed(&scratch, &help);
    flags.retain(|flag| !flag.starts_with("-W"));
    let mut driver = scratch.command(compiler);
    driver.arg("-###");
    for flag in &flags {
        driver.args([flag, &format!("after{flag}.c"), "spare.c"]);
    }
    let complaints = text(&driver.output().unwrap().stderr);
    let missing = complaints
        .lines()
        .filter(|line| line.contains("no such file"));
    let missing = BTreeSet::from_iter(missing.filter_map(|line| line.split('\'').nth(1)));
    assert!(missing.contains("after-c.c"), "{complaints}");
    flags.retain(|flag| !missing.contains(&*format!("after{flag}.c")));
    keeps_values(&scratch, compiler, flags);
}

#[test]
fn each_flag_of_clang_19_keeps_its_value() {
    keeps_llvms_values("clang19", "clang-19");
}

#[test]
fn each_flag_of_icx_keeps_its_value() {
    keeps_llvms_values("icx", "icx");
}

#[test]
fn each_flag_of_icpx_keeps_its_value() {
    keeps_llvms_values("icx", "icpx");
}

#[test]
fn each_flag_of_gcc_16_keeps_its_value() {
    let scratch = Scratch::with(&["gcc16"]);
    let all = listed(&scratch, "gcc --completion=-");
    // These families have no separate values but those that the help lists, and each has a long form.
    let families = [
        "-f",
        "-W",
        "-m",
        "-g",
        "--warn",
        "--no-",
        "--machine",
        "--debug",
    ];
    let is_other = |flag: &&String| {
        let is_long_form = flag
            .strip_prefix("--")
            .is_some_and(|name| all.contains(&format!("-f{name}")));
        !is_long_form && !families.iter().any(|start| flag.starts_with(start))
    };
    let mut flags = listed(&scratch, "gcc --help=separate");
    flags.extend(all.iter().filter(is_other).cloned());
    keeps_values(&scratch, "gcc", flags);
}

/// The help of ifx shows a value as `-flag <value>`, `-flag [value]` or `-flag value`.
#[test]
fn each_flag_of_ifx_keeps_its_value_and_no_other_takes_a_source() {
    let scratch = Scratch::with(&["ifx"]);
    let help = scratch.run("ifx -help");
    let (mut valued, mut wrong) = (0, Vec::new());
    for line in help.lines().filter(|line| line.starts_with('-')) {
        let (flag, rest) = line
            .trim_end()
            .split_once(' ')
            .unwrap_or((line.trim_end(), ""));
        let flag = flag
            .trim_end_matches(',')
            .replace("[no]", "")
            .replace("[no-]", "");
        if is_question(&flag) || flag.contains(['=', '<', '[', '{', ':', ',']) {
            continue;
        }
        let is_word = !rest.is_empty() && !rest.starts_with('-') && !rest.contains(' ');
        let has_value = rest.starts_with(['<', '[']) || is_word;
        let is_wrong = if has_value {
            let value = match &*flag {
                "-extend-source" => "80",
                "-show" => "nomap",
                _ => "some.value",
            };
            parts(&scratch, "ifx", &flag, value)
        } else {
            let stops = [
                "-E",
                "-EP",
                "-P",
                "-S",
                "-dryrun",
                "-preprocess-only",
                "-syntax-only",
            ];
            let for_devices = ["-fsycl", "-fopenmp-target-do-concurrent"];
            let runs_unchanged = stops.iter().chain(&for_devices).any(|one| *one == flag);
            scratch.write("a.f90", "");
            let jobs = jobs(&scratch, &format!("ifx -c {flag} a.f90"));
            (jobs.len() == 1) != runs_unchanged
        };
        valued += usize::from(has_value);
        wrong.extend(is_wrong.then_some(flag));
    }
    assert!(valued > 25, "{valued}");
    assert_eq!(wrong, [""; 0]);
}
