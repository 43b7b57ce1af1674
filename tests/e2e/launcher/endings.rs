//! Under the launcher, `exec` and `_exit` are normal endings.

use super::scratch_with;
use crate::support::Scratch;

#[test]
fn only_a_process_that_did_not_mean_to_end_makes_a_run_incomplete() {
    let scratch = scratch_with(&["leave.c"]);
    scratch.run("gcc -w leave.c -o leave");
    let meant = "_exit _Exit quick_exit execl execlp execle execv execvp execve execvpe fexecve";
    let meant = meant.split(' ').map(|way| (way, true));
    for (way, is_complete) in meant.chain([("failed", false), ("vfork", false)]) {
        let attempt = |run| scratch.attempt(&format!("WORD=kept exec {run} ./leave {way}"));
        assert_eq!(attempt("rsinst run"), attempt(""), "{way}");
        assert_eq!(scratch.report().0["complete"], is_complete, "{way}");
    }
}

#[test]
fn a_script_is_a_complete_run() {
    let scratch = Scratch::new();
    scratch.write("job", "x=$(seq 9 | wc -l); (echo $x); exec env true\n");
    for start in [
        "rsinst run",
        "rsinst run -t -e IO -e MEMLEAK",
        "RSINST_STORAGE=node rsinst run -e IO",
        "LD_PRELOAD=$(rsinst preload --value-only /bin/sh .)",
    ] {
        assert_eq!(scratch.run(&format!("{start} sh job")), "9\n");
        assert_eq!(scratch.report().0["complete"], true, "{start}");
    }
}
