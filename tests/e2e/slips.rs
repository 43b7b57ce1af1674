//! What a newcomer types by mistake, and hints that must fit what was done.

use crate::snapshots::{assert_snapshot, transcript};
use crate::support::Scratch;

fn with_programs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "app.c",
        "int main(int count, char **words) { return count > 2; }\n",
    );
    scratch.run("gcc app.c -o plain && rsinst gcc app.c -o probed");
    scratch
}

#[test]
fn a_slip_is_told_what_to_type() {
    let scratch = with_programs();
    scratch.run("./probed && ln -s /bin/true mpirun && ln -s /bin/true make");
    let lines = [
        "rsinst ./plain",
        "rsinst ./plain -c 'input file'",
        "rsinst ./plain 'input file'",
        "rsinst ./probed",
        "rsinst ./mpirun -c 2 ./plain",
        "rsinst ./mpirun -n 2 probed",
        "rsinst ./make -j4",
        "rsinst plain 7",
        "rsinst app.c",
        "rsinst -e IO ./plain",
        "rsinst probed.rsinst",
        "rsinst scorep gcc app.c",
        "rsinst reprot",
        "rsinst Report --tree",
        "rsinst rnu ./plain",
        "rsinst record ./plain",
        "rsinst ftn -c app.c",
    ];
    assert_snapshot("slips", &transcript(&scratch, lines));
}

#[test]
fn a_program_stands_for_its_experiment() {
    let scratch = with_programs();
    scratch.run("mkdir bin && mv probed bin && bin/probed && cp bin/probed . && ./probed");
    for program in ["./probed", "bin/probed", "probed@2"] {
        let run = &scratch.report_of(program).0["run"];
        assert!(
            run["experiment"]
                .as_str()
                .unwrap()
                .ends_with("probed.rsinst"),
            "{program}: {run}"
        );
        assert_eq!(run["number"], 2, "{program}");
    }
    assert_eq!(
        scratch.run("rsinst list ./probed"),
        scratch.run("rsinst list")
    );
    assert_eq!(
        scratch.run("! rsinst report ./plain 2>&1"),
        "rsinst: ./plain is not an experiment. Name the folder that the run left, usually PROGRAM.rsinst\n"
    );
}

#[test]
fn an_export_takes_its_format_from_the_ending() {
    let scratch = with_programs();
    scratch.run("./probed");
    for (file, format) in [("x.csv", "csv"), ("X.CUBEX", "cubex"), ("x.pb.gz", "pprof")] {
        scratch.run(&format!(
            "rsinst export -o {file} && rsinst export --format {format} -o - | cmp - {file}"
        ));
    }
    scratch.run("rsinst export --format csv -o y.cubex && cmp y.cubex x.csv");
    assert_eq!(
        scratch.run("! rsinst export -o x.json 2>&1 && test ! -e x.json"),
        "rsinst: the name x.json does not tell the format. Add --format, as in --format csv\n"
    );
}

#[test]
fn the_steps_of_a_build_are_no_slips() {
    let scratch = with_programs();
    scratch.run("ln -s $(command -v gcc) acme && gcc -c app.c");
    for line in [
        "rsinst ./acme --version",
        "rsinst ./acme -E app.c",
        "rsinst ./acme app.o -o linked",
        "rsinst ar rc all.a app.o",
        "rsinst strip linked",
        "rsinst -mode=none ./plain",
    ] {
        assert_eq!(
            scratch.run(&format!("{line} 2>&1 >/dev/null")),
            "",
            "{line}"
        );
    }
}

#[test]
fn a_hint_does_not_ask_for_what_was_done() {
    let scratch = with_programs();
    for (options, view, done) in [
        ("-e MEMLEAK", "--heap", "-e MEMLEAK"),
        ("-memory_debug", "--overruns", "-memory_debug"),
        ("-e CPUTIME@f2000", "", "f2000"),
        ("-e REALTIME", "", "REALTIME samples"),
    ] {
        let report = scratch.run(&format!(
            "rsinst run {options} ./plain && rsinst report {view}"
        ));
        assert!(!report.contains(done), "{report}");
    }
}

#[test]
fn help_keeps_other_tools_flags_for_those_who_ask() {
    let scratch = Scratch::new();
    for (command, flag) in [
        ("run", "-XrunTAU"),
        ("preload", "-ebs"),
        ("report", "-S <METHOD>"),
    ] {
        let has_flag = |help| {
            scratch
                .run(&format!("rsinst {command} {help}"))
                .contains(flag)
        };
        assert_eq!(
            [has_flag("--help"), has_flag("--help-all")],
            [false, true],
            "{command}"
        );
    }
    let help = scratch.run("rsinst --help");
    assert!(help.contains("RSINST_TRACE=1") && help.contains("RSINST_OUT="));
}
