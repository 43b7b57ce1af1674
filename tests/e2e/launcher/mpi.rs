//! MPI in programs without probes, and the launchers that start them.

use super::{refusal, scratch_with};
use crate::support::{Report, Scratch, text};

const SUFFIXES: [&str; 2] = [".openmpi", ".mpich"];

/// Runs a line that starts two ranks of `ring`, and checks that they form one whole run.
#[track_caller]
pub fn ring(scratch: &Scratch, line: &str) -> Report {
    assert_eq!(
        scratch.run(&format!("rm -rf *.rsinst; {line}")),
        "10\n",
        "{line}"
    );
    let report = scratch.report();
    assert_eq!(report.0["complete"], true, "{line}");
    assert_eq!(report.0["processes"], 2, "{line}");
    assert_eq!(report.visits("MPI_Sendrecv"), 20, "{line}");
    assert_eq!(report.0["metrics"]["bytes_sent"], 8000, "{line}");
    assert_eq!(report.0["metrics"]["bytes_received"], 8000, "{line}");
    report
}

#[test]
fn both_orders_of_launcher_and_rsinst_give_one_run_of_the_ranks() {
    for mpi in SUFFIXES {
        let scratch = scratch_with(&["ring.c"]);
        scratch.run(&format!("mpicc{mpi} -O2 -g ring.c -o ring"));
        for line in [
            format!("mpirun{mpi} -n 2 rsinst run ./ring"),
            format!("rsinst run mpirun{mpi} -n 2 ./ring"),
            format!("cp ring twin; rsinst run -- mpiexec{mpi} -n 1 ./ring : -n 1 ./twin"),
        ] {
            let report = ring(&scratch, &line);
            assert_eq!(report.0["run"]["count"], 1, "{line}");
            assert_eq!(
                report.path_visits("main > pass_on > MPI_Sendrecv"),
                20,
                "{line}"
            );
            assert_eq!(scratch.run("echo *.rsinst"), "ring.rsinst\n");
        }
    }
}

#[test]
fn the_leaks_and_threads_of_the_libraries_are_not_the_programs() {
    for mpi in SUFFIXES {
        let scratch = scratch_with(&["lose.c"]);
        // hwloc would start whatever OpenCL driver is installed, with threads and leaks of its own.
        scratch.run(&format!(
            "mpicc{mpi} -fopenmp -s lose.c -o lose \
             && HWLOC_COMPONENTS=-opencl mpirun{mpi} -n 2 rsinst run -e MEMLEAK ./lose"
        ));
        let screen = scratch.run("rsinst report");
        for part in [
            "with 2 ranks x 2 threads",
            "Leaked: 600 bytes in 6 blocks",
            "Left by MPI and OpenMP: ",
        ] {
            assert!(screen.contains(part), "{screen}");
        }
        let report = scratch.report();
        let sites = report.0["heap"]["sites"].as_array().unwrap().iter();
        let left: u64 = sites
            .filter_map(|site| site["bytes_leaked_by_runtime"].as_u64())
            .sum();
        assert_eq!(report.0["metrics"]["bytes_leaked"], left + 600);
    }
}

#[test]
fn fortran_calls_count_once() {
    for mpi in SUFFIXES {
        let scratch = scratch_with(&["ring.F90"]);
        scratch.run(&format!(
            "mpif90{mpi} ring.F90 -o old && mpif90{mpi} -DF08 ring.F90 -o new"
        ));
        ring(
            &scratch,
            &format!("rsinst run mpirun{mpi} -n 1 ./old : -n 1 ./new"),
        );
    }
}

#[test]
fn an_mpi_that_is_loaded_later_is_measured() {
    for mpi in SUFFIXES {
        let scratch = scratch_with(&["ring.c", "host.c"]);
        scratch.run(&format!(
            "gcc host.c -o host && mpicc{mpi} -shared -fPIC ring.c -o ring.so"
        ));
        ring(
            &scratch,
            &format!("mpirun{mpi} -n 2 rsinst run ./host ./ring.so"),
        );

        // The shell is the first run, and the launcher is in none.
        scratch.write("job", format!("mpirun{mpi} -n 2 ./host ./ring.so\nexit\n"));
        ring(&scratch, "chmod +x job; rsinst run ./job");
        let programs = scratch.run("cat job.rsinst/*/* | strings | grep -A1 -x program");
        assert!(programs.contains("/host"), "{programs}");
        assert!(
            !programs.contains("orte") && !programs.contains("hydra"),
            "{programs}"
        );
    }
}

#[test]
fn a_plug_in_is_measured_however_it_calls_mpi() {
    let scratch = scratch_with(&["ring.c", "host.c"]);
    scratch.run("gcc host.c -o now && sed s/RTLD_NOW/RTLD_LAZY/ host.c | gcc -x c - -o lazy");
    let early = "int early(); __attribute__((constructor)) void start() { early(); } int main() {}";
    scratch.write("early.c", early);
    let plug_in = "mpicc.mpich -shared -fPIC ring.c -o ring.so";
    for (build, start) in [
        (format!("{plug_in} -Wl,-z,lazy"), "./lazy ./ring.so"),
        (
            format!("{plug_in} -fno-plt -Wl,-z,now,-z,relro"),
            "./now ./ring.so",
        ),
        (
            format!(
                "{plug_in} -Dmain=early -c -o ring.o && mpicc.mpich -shared -fPIC ring.o early.c -o ring.so"
            ),
            "./now ./ring.so",
        ),
    ] {
        scratch.run(&build);
        ring(&scratch, &format!("mpirun.mpich -n 2 rsinst run {start}"));
    }
    // `env` is a measured process too, and hands the gate to a program that has MPI from its start.
    scratch.run("mpicc.mpich -no-pie -fno-pic ring.c -o ring");
    scratch.run("mpirun.mpich -n 2 rsinst run env ./ring");
    assert_eq!(scratch.report_of("env.rsinst").visits("MPI_Sendrecv"), 20);
}

#[test]
fn a_serial_program_finds_no_symbol_of_mpi_or_openmp() {
    let scratch = scratch_with(&["lookup.c"]);
    let parent = "#include <mpi.h>\n#include <stdlib.h>\n\
        int main() { MPI_Init(0, 0); return system(\"./lookup; ./weak\") || MPI_Finalize(); }";
    scratch
        .copy("tests/programs/unchanged/weak_mpi.c")
        .write("parent.c", parent)
        .run("gcc lookup.c -o lookup && gcc weak_mpi.c -o weak && mpicc.mpich parent.c -o parent");
    for line in [
        "for program in lookup weak; do mpirun.mpich -n 1 rsinst run ./$program; done",
        "LD_PRELOAD=$(rsinst preload --value-only -T mpi) sh -c './lookup; ./weak'",
        "rsinst run ./parent",
        "LD_PRELOAD=$(rsinst preload --value-only ./parent) ./parent",
    ] {
        assert_eq!(
            scratch.run(&format!("exec 2>&1; {line}")),
            "serial\n",
            "{line}"
        );
    }
}

#[test]
fn mpi4py_is_measured_on_request() {
    let scratch = Scratch::new();
    scratch.write(
        "meet.py",
        "from mpi4py import MPI\nMPI.COMM_WORLD.Barrier()\n",
    );
    scratch.run("rsinst run -T mpi /usr/bin/python3 meet.py");
    assert_eq!(scratch.report().visits("MPI_Barrier"), 1);
}

#[test]
fn a_program_of_another_mpi_runs_unmeasured_and_says_so() {
    let scratch = scratch_with(&["ring.c", "host.c"]);
    scratch.run("gcc host.c -o host && mpicc.mpich -shared -fPIC ring.c -o ring.so");
    let output =
        scratch.attempt("MPICC=mpicc.openmpi rsinst run mpirun.mpich -n 2 ./host ./ring.so");
    assert_eq!(text(&output.stdout), "10\n");
    assert!(text(&output.stderr).contains("set MPICC"), "{output:?}");
    assert_eq!(scratch.report().visits("MPI_Sendrecv"), 0);
}

#[test]
fn an_instrumented_program_counts_each_call_once() {
    let scratch = scratch_with(&["ring.c"]);
    scratch.run("rsinst mpicc.openmpi ring.c -o ring");
    ring(&scratch, "rsinst run mpirun.openmpi -n 2 ./ring");
    // Behind another program, it meets preloaded wrappers as well as its own.
    scratch.run("rsinst run -o behind mpirun.openmpi -n 2 env ./ring");
    assert_eq!(scratch.report_of("behind").visits("MPI_Sendrecv"), 20);
}

#[test]
fn ranks_get_the_settings_from_a_launcher_that_passes_no_variable() {
    let scratch = scratch_with(&["ring.c"]);
    let srun = "#!/bin/sh\nshift 4 || exit\nexec env -i PATH=$PATH mpirun.mpich -n 2 \"$@\"\n";
    scratch
        .write("srun", srun)
        .run("chmod +x srun; mpicc.mpich ring.c -o ring");
    let report = ring(
        &scratch,
        "RSINST_ADAPT=off rsinst run ./srun -J test --ntasks 2 ring",
    );
    assert_eq!(report.0["run"]["settings"]["RSINST_ADAPT"], "off");
}

#[test]
fn only_the_chosen_local_ranks_are_measured() {
    let scratch = scratch_with(&["ring.c"]);
    scratch.run("mpicc.mpich ring.c -o ring && rsinst run -olr 0,2-5 mpirun.mpich -n 3 ./ring");
    let report = scratch.report();
    assert_eq!(report.0["processes"], 2);
    assert_eq!(report.visits("MPI_Sendrecv"), 20);
    scratch.run("rsinst run -T serial mpirun.mpich -n 2 ./ring");
    assert_eq!(scratch.report().visits("MPI_Sendrecv"), 0);
}

#[test]
fn without_a_compiler_mpi_is_left_out_unless_it_was_demanded() {
    let scratch = scratch_with(&["ring.c"]);
    scratch.run("mpicc.mpich ring.c -o ring && mkdir bin && ln -s $(command -v rsinst) bin");
    let start = "PATH=$PWD/bin RSINST_CACHE=$PWD/cache rsinst run";
    let output = scratch.attempt(&format!("{start} ./ring"));
    assert_eq!(text(&output.stdout), "0\n");
    assert!(
        text(&output.stderr).contains("MPI calls are not measured"),
        "{output:?}"
    );
    let (_, message) = refusal(&scratch, &format!("{start} -T mpi ./ring"));
    assert!(
        message.contains("no C compiler") && message.contains("rsinst preload"),
        "{message}"
    );
}

/// Enough for srun to read its options. It is never given a program, so it calls no controller.
const SLURM_CONF: &str = "ClusterName=test\nSlurmctldHost=localhost\n";

#[test]
fn srun_itself_tells_which_of_its_options_take_a_value() {
    let scratch = Scratch::new();
    scratch.write("slurm.conf", SLURM_CONF);
    let shown = |line| {
        scratch.run(&format!(
            "SLURM_CONF=$PWD/slurm.conf rsinst run -s -T serial srun {line}"
        ))
    };
    // Each value is the name of a program, and the program is on other nodes only.
    for options in [
        "-q sh",
        "-L sh",
        "--part sh",
        "-vN 2",
        "-N2",
        "-O -K",
        "--nice",
        "--cpu-freq sh",
    ] {
        let line = shown(format!("{options} ./app sh"));
        let (before, after) = line.split_once(" run -T serial ").unwrap();
        assert!(
            before.contains(&format!("srun {options} /")) && after.ends_with("-- ./app sh\n"),
            "{line}"
        );
    }
    let line = shown("--bcast -n 2 true".into());
    assert!(
        line.contains("LD_PRELOAD=") && line.ends_with("srun --bcast -n 2 true\n"),
        "{line}"
    );
}

#[test]
fn nodes_without_a_compiler_use_what_a_login_node_has_prepared() {
    let scratch = scratch_with(&["ring.c"]);
    scratch.run(
        "mpicc.mpich ring.c -o ring && mkdir bin && ln -s $(command -v rsinst) /usr/bin/env bin",
    );
    let on_nodes =
        |line| format!("mpirun.mpich -n 3 env PATH=$PWD/bin RSINST_CACHE=$PWD/cache rsinst {line}");
    for line in [
        "run -T mpi ./ring",
        "analyze ring.rsinst",
        "run --unheard-of ./ring",
    ] {
        // Like srun, the launcher then lets all ranks come to their end.
        let output = scratch.attempt(&on_nodes(line).replace("-n 3", "-disable-auto-cleanup -n 3"));
        let said = text(&output.stderr);
        assert!(
            !output.status.success() && said.matches("rsinst: ").count() == 1,
            "{said}"
        );
    }
    scratch.run("RSINST_CACHE=$PWD/cache rsinst preload ring");
    for line in ["run -t -o ring.rsinst env ./ring", "run -t ./ring"] {
        scratch.run(&on_nodes(line));
        assert_eq!(scratch.report().visits("MPI_Sendrecv"), 30, "{line}");
    }
    assert!(
        scratch
            .run(&on_nodes("analyze ring.rsinst"))
            .contains("3 ranks")
    );
}

#[test]
fn a_rank_tells_of_an_error_that_the_first_does_not_have() {
    let launch = "mpirun.mpich -n 1 rsinst run true : -n 2 rsinst run ./missing";
    let output = Scratch::new().attempt(&format!("RSINST_CACHE=$PWD/cache {launch}"));
    assert_eq!(text(&output.stderr), "rsinst: ./missing: no such file\n");
}
