//! `rsinst preload`.

use super::{mpi::ring, refusal, scratch_with};
use crate::support::Scratch;

#[test]
fn the_value_needs_nothing_but_its_folder() {
    let scratch = scratch_with(&["ring.c"]);
    scratch.run("mpicc.mpich ring.c -o ring");
    let value = scratch.run("rsinst preload --value-only -e CPUTIME@2000 ./ring results");
    let folder = scratch
        .path("results/.rsinst_preload")
        .canonicalize()
        .unwrap();
    assert!(
        value
            .trim()
            .split(':')
            .all(|path| path.starts_with(folder.to_str().unwrap())),
        "{value}"
    );

    let line = format!(
        "env -i PATH=/usr/bin LD_PRELOAD={} mpirun.mpich -n 2 ./ring",
        value.trim()
    );
    let report = ring(&scratch, &line);
    assert_eq!(report.0["run"]["settings"]["RSINST_EVENTS"], "CPUTIME@2000");
    assert_eq!(scratch.run("echo *.rsinst"), "ring.rsinst\n");

    let other = scratch.run("rsinst preload --value-only --mpp=none ring results");
    assert!(
        value.contains("librsinst-mpi") && !other.contains("librsinst-mpi"),
        "{other}"
    );
    ring(&scratch, &line);
}

#[test]
fn io_is_measured_on_request_and_an_existing_value_is_kept() {
    let scratch = Scratch::new();
    scratch.write("text", "12345").run("cp /usr/bin/tail .");
    let value = scratch
        .run("LD_PRELOAD=libm.so.6 rsinst preload --value-only --io=runtime:posix -o out ./tail");
    assert!(value.ends_with(":libm.so.6\n"), "{value}");
    assert_eq!(
        scratch.run(&format!("LD_PRELOAD={} ./tail -n +1 text", value.trim())),
        "12345"
    );
    assert_eq!(scratch.report_of("out").0["metrics"]["io_bytes_read"], 5);
}

#[test]
fn each_way_of_cleaning_removes_one_programs_result() {
    let scratch = Scratch::new();
    scratch.run("cp /usr/bin/true \"it's mine\"; cp /usr/bin/true other; rsinst preload other");
    for clean in [
        "eval \"$(rsinst preload it* | tail -n 1)\"",
        "rsinst preload --clean $(rsinst preload --value-only it*)",
        "rsinst preload --verbose it* && rsinst preload --clean .rsinst_preload/it*.clean",
    ] {
        scratch.run(clean);
        assert_eq!(
            scratch.run("ls .rsinst_preload"),
            "other\nother.clean\n",
            "{clean}"
        );
    }
    assert_eq!(
        scratch.run("sh .rsinst_preload/other.clean; ls -A"),
        "it's mine\nother\n"
    );
}

#[test]
fn what_cannot_be_prepared_is_refused() {
    let scratch = Scratch::new();
    scratch.write("folder/file", "").run("cp /usr/bin/true app");
    for (arguments, cause) in [
        ("app 'a b'", "blank or a colon"),
        ("app a:b", "blank or a colon"),
        ("app . more", "too many arguments"),
        ("--io=linktime:posix app", "nothing is linked"),
        ("--mpp=pvm app", "the choices are"),
        ("--clean", "takes one argument"),
        ("--clean folder", "did not make it"),
        ("missing", "not found"),
    ] {
        let (_, message) = refusal(&scratch, &format!("rsinst preload {arguments}"));
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert_eq!(
        scratch.run("ls -A . folder"),
        ".:\napp\nfolder\n\nfolder:\nfile\n"
    );
}
