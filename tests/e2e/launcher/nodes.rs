//! One rank of a node prepares the launch, and the others take its result.

use crate::support::Scratch;

/// `rank N COMMAND` runs a rank of a step, and `first COMMAND` starts rank 0, whose program must be
/// `app`. It lives until `finish`, which lists what is left on the node. `prepares N COMMAND`
/// says whether that rank asks the loader for the program's libraries.
const FUNCTIONS: &str = r#"
    set -e; mount -t tmpfs none /dev/shm; mkfifo begun stop
    export SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_NTASKS=64
    rank() { number=$1; shift; env SLURM_PROCID=$number SLURM_LOCALID=$number "$@"; }
    first() { rank 0 "$@" <stop >begun & exec 7>stop; read line <begun; }
    finish() { exec 7>&-; wait; ls -A /dev/shm; }
    traced() { number=$1; shift; rank $number strace -y -e trace=%file,%desc,%process -o calls$number "$@" >out; }
    has_asked() { sed -E '/^execve\("[^"]*(app|twin)"/q' $1 | grep -q '^wait4'; }
    prepares() { traced "$@"; has_asked calls$1 && echo prepares || echo takes; }
"#;

/// Prints what it was given to preload, and stays for as long as its input is open.
const PROGRAM: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    int main(void) { puts(getenv("LD_PRELOAD")); fflush(stdout); return getchar() != EOF; }
"#;

/// Runs a script as a node whose `/dev/shm` is its own. Returns the words of all its output.
fn on_node(script: &str) -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("app.c", PROGRAM).run("gcc app.c -o app");
    scratch.write("job", format!("{FUNCTIONS}\n{script}\n"));
    let output = scratch.run("unshare -rm sh job 2>&1");
    let words = Vec::from_iter(output.split_whitespace()).join(" ");
    (scratch, words)
}

#[test]
fn a_further_rank_only_loads_the_libraries() {
    let (scratch, output) = on_node(
        r#"export RSINST_CACHE=$PWD/cache
           run="rsinst run -T serial -o $PWD/experiment $PWD/app"
           first $run; traced 1 $run; [ "$(cat out)" = "$line" ]; finish"#,
    );
    assert_eq!(output, "");
    assert_eq!(scratch.report_of("experiment").0["processes"], 2);

    let calls = scratch.run("sed 's/AT_FDCWD<[^>]*>//' calls1");
    let (launcher, program) = calls.rsplit_once("\nexecve(").unwrap();
    let folder = scratch.path("").display().to_string();
    let is_shared = |call: &&str| call.contains(&folder) && !call.contains("/out>");
    // The first call starts rsinst, and has the paths among its arguments.
    let own = Vec::from_iter(launcher.lines().skip(1).filter(is_shared));
    assert!(
        own.len() == 2 && own.iter().all(|call| call.starts_with("statx(")),
        "{own:#?}"
    );
    let opened = program.lines().filter(|call| call.starts_with("openat("));
    let opened = opened.filter(|call| call.contains(&format!("{folder}cache/")));
    assert_eq!(opened.count(), scratch.run("cat out").split(':').count());
}

#[test]
fn of_ranks_that_start_at_once_one_prepares() {
    let (scratch, output) = on_node(
        "for n in 0 1 2 3 4 5; do
             rank $n strace -e trace=wait4,execve -o calls$n rsinst run -T serial ./app <stop >out$n &
         done
         exec 7>stop; for n in 0 1 2 3 4 5; do until [ -s out$n ]; do sleep 0.05; done; done
         cat out? | uniq | wc -l
         finish; for file in calls?; do ! has_asked $file || echo; done | wc -l",
    );
    assert_eq!(output, "1 1");
    assert_eq!(scratch.report().0["processes"], 6);
}

#[test]
fn a_rank_that_differs_prepares_for_itself() {
    let (_, output) = on_node(
        r#"export CUDA_VISIBLE_DEVICES=0 MPICC=one; run="rsinst run -T serial -o $PWD/experiment"
           mkdir other; cp app twin; ln app other/app
           first $run ./app; file=$(echo /dev/shm/rsinst-handout-*)
           prepares 1 env CUDA_VISIBLE_DEVICES=1 $run ./app
           prepares 2 $run ./twin
           prepares 3 $run -e IO ./app; grep -c librsinst-io out
           prepares 4 env LD_PRELOAD=libm.so.6 $run ./app; grep -c libm.so out
           prepares 5 env MPICC=two $run ./app
           prepares 6 env -C other $run ./app
           test -e $file; finish"#,
    );
    assert_eq!(
        output,
        "takes prepares prepares 1 prepares 1 prepares prepares"
    );
}

#[test]
fn a_result_holds_only_for_its_program_and_while_its_author_lives() {
    let (_, output) = on_node(
        r#"export RSINST_CACHE=$PWD/cache; run='rsinst run -T serial ./app'
           first $run
           echo 'const char *tool = "KOKKOS_TOOLS_LIBS";' | gcc app.c -xc - -o new
           mv app old; mv new app; prepares 1 $run; grep -c librsinst-kokkos out
           finish
           first $run; cp -p /dev/shm/rsinst-handout-* .; finish
           cp -p rsinst-handout-* /dev/shm; rm -r cache; prepares 1 $run; ls -A /dev/shm"#,
    );
    assert_eq!(output, "prepares 1 prepares");
}

#[test]
fn a_rank_does_without_a_file_that_is_damaged_lost_or_not_its_own() {
    let (scratch, output) = on_node(
        r#"run='rsinst run -T serial ./app'
           first $run; file=$(echo /dev/shm/rsinst-handout-*); cp -p $file /dev/shm/sound; n=0
           for harm in : 'truncate -s 0' 'truncate -s 100' 'chmod 666' rm \
               'ln -sf sound' 'ln -f /dev/shm/sound' 'rm $file; mkfifo -m 600'; do
               rm -f $file; cp -p /dev/shm/sound $file; eval "$harm $file"
               prepares $((n += 1)) $run; [ "$(cat out)" = "$line" ]
           done
           rm /dev/shm/sound; finish"#,
    );
    assert_eq!(output, format!("takes{}", " prepares".repeat(7)));
    assert_eq!(scratch.report().0["processes"], 9);
}

#[test]
fn a_rank_that_dies_while_it_prepares_holds_up_nobody() {
    let (_, output) = on_node(
        "run='rsinst run -T serial ./app'
         (rank 0 strace -o calls -e inject=wait4:signal=KILL $run || true) 2>/dev/null
         ls /dev/shm | wc -l; prepares 1 $run; ls -A /dev/shm",
    );
    assert_eq!(output, "1 prepares");
}

#[test]
fn a_node_without_room_still_runs_its_ranks() {
    let (scratch, output) = on_node(
        "run='rsinst run -T serial ./app'
         mount -t tmpfs -o ro none /dev/shm; prepares 0 $run
         mount -t tmpfs -o noexec none /dev/shm; prepares 1 $run
         mount -t tmpfs -o size=4k none /dev/shm; echo >/dev/shm/full; prepares 2 $run
         (ulimit -f 0; rank 3 $run >/dev/null 2>&1)",
    );
    assert_eq!(output, "prepares prepares prepares");
    assert_eq!(scratch.report().0["processes"], 3);
}

#[test]
fn nothing_stays_on_a_node_that_measures_no_rank() {
    let (_, output) = on_node(
        "run='rsinst run -T serial'
         rank 1 $run -olr 0 ./app >out; ls -A /dev/shm
         rank 1 $run -s ./app >out; ls -A /dev/shm
         gcc -static app.c -o static; rank 0 $run ./static 2>out || ls -A /dev/shm",
    );
    assert_eq!(output, "");
}
