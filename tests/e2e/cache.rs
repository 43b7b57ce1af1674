//! The cache is checked before each use, and is not used where others can write to it.

use crate::support::Scratch;

#[test]
fn a_damaged_cache_is_mended() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/unchanged/damaged_cache.c");
    let run = |line: &str| scratch.run(&format!("set -e; export RSINST_CACHE=$PWD/c; {line}"));
    let build = "rsinst -strict mpicc.mpich damaged_cache.c -o a";
    run(&format!(
        "{build}; rsinst run true; find c -type f | xargs truncate -s 0; {build}; ./a"
    ));
    assert_eq!(scratch.report().visits("MPI_Init"), 1);
    for harm in [
        "truncate -s 80000 c/sample-*/*.so",
        "rm c/omp-*/*.so",
        "printf odd | dd of=$(echo c/ending-*/*.so) bs=1 seek=1 conv=notrunc status=none",
    ] {
        let at_once =
            "for n in 1 2 3 4; do (rsinst run -o out$n echo ok || true) 2>&1 & done; wait";
        assert_eq!(run(&format!("{harm}; {at_once}")), "ok\n".repeat(4));
    }
}

#[test]
fn nothing_is_loaded_that_others_can_write() {
    let scratch = Scratch::new();
    let preloaded = |line: &str| {
        scratch.run(&format!(
            "set -e; export RSINST_CACHE=$PWD/above/c TMPDIR=$PWD; {line}; \
             rsinst run printenv LD_PRELOAD"
        ))
    };
    let open_files = "find above ! -type l -perm /022";
    assert!(preloaded("umask 0").contains("/above/c/"));
    assert_eq!(scratch.run(open_files), "");
    assert!(preloaded("chmod -R a+w above/c/*").contains("/above/c/"));
    assert_eq!(scratch.run(open_files), "");
    assert!(!preloaded("chmod 777 above").contains("/above/"));
    assert!(preloaded("chmod 1777 above").contains("/above/c/"));

    let refused = scratch.attempt("mkdir -m 777 open; rsinst preload /bin/true open");
    assert!(crate::support::text(&refused.stderr).contains("other users"));
}
