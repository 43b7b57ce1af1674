//! What must hold of the line tables of any compiler that gets them.

use crate::support::Scratch;

/// Compiles a file of `tests/programs/lines` with `command`, which must optimise.
#[track_caller]
pub fn assert_lines_and_same_code(scratch: &Scratch, command: &str, file: &str) {
    scratch.copy(&format!("tests/programs/lines/{file}"));
    let code = |wrapper: &str, flags: &str| {
        let line = format!("{wrapper} {command} {flags} -DAPI_KEY=hunter2 -c {file} -o a.o");
        scratch.run(&format!("{line} 2>&1 && objdump -dr a.o"))
    };
    // Even `-g0` makes Intel's compilers forget their default level.
    let level = if command.contains("-O") { "" } else { "-O2" };
    // With probes, and as a source that needs none.
    for (wrapper, unlined) in [
        ("rsinst -strict", code("rsinst", &format!("{level} -g0"))),
        ("rsinst -functions=none", code("", "")),
    ] {
        assert_eq!(code(wrapper, ""), unlined, "{wrapper} {command}");
        scratch.run("! grep -q -e hunter2 -e rsinst- a.o");
        let kernel = if file.ends_with(".c") { 3 } else { 6 };
        let frames =
            scratch.run("llvm-addr2line -ise a.o --functions=short $(printf '%x ' $(seq 0 999))");
        let frames = Vec::from_iter(frames.lines().filter_map(|line| line.split(' ').next()));
        let is_inlined = |frames: &[&str]| {
            frames[0].contains("kernel")
                && frames[1] == format!("{file}:{kernel}")
                && frames[2].contains("total")
                && frames[3].starts_with(file)
        };
        assert!(frames.windows(4).any(is_inlined), "{command}: {frames:?}");
    }
}
