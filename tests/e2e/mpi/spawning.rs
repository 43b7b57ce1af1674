//! Processes that `MPI_Comm_spawn` starts are a run of their own.

use super::{MPICH, Mpi};
use crate::support::Scratch;

fn check(mpi: &Mpi, scratch: &Scratch, launch: &str, ranks: u64) {
    scratch.run(&mpi.line(&format!("rm -rf app.rsinst; {launch} ./app {ranks}")));
    let context = mpi.line(launch);
    assert_eq!(
        scratch.run("ls -d app.rsinst/run-* | wc -l"),
        "2\n",
        "{context}"
    );
    let (parents, children) = (scratch.report_of("--run 1"), scratch.report_of("--run 2"));
    for run in [&parents, &children] {
        assert_eq!(run.0["complete"], true, "{context}");
        assert_eq!(run.0["processes"], ranks, "{context}");
        assert_eq!(run.visits("MPI_Barrier"), ranks, "{context}");
    }
    let bytes = 12.0 * ranks as f64;
    assert_eq!(parents.visits("MPI_Comm_spawn"), ranks, "{context}");
    assert_eq!(parents.sum("MPI_Send", "bytes_sent"), bytes, "{context}");
    assert_eq!(
        children.sum("MPI_Recv", "bytes_received"),
        bytes,
        "{context}"
    );
    // No child passes for the parent of the same rank.
    let pairs = parents.0["communication"].as_array().unwrap();
    assert!(pairs.iter().all(|pair| pair["to"].is_null()), "{pairs:?}");
}

#[test]
fn children_do_not_mix_with_their_parents() {
    // Debian builds MPICH for a network that cannot spawn.
    for mpi in Mpi::all().iter().filter(|mpi| mpi.suffix != MPICH.suffix) {
        let scratch = Scratch::new();
        scratch.copy("tests/programs/mpi/spawn.c");
        scratch.run(&mpi.line("rsinst $CC spawn.c -o app"));
        check(mpi, &scratch, "$RUN -n 2", 2);
        // Without a launcher, the child descends from its parent.
        check(mpi, &scratch, "", 1);
    }
}
