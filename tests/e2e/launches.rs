//! Which processes form one run: launchers, hosts, children, and storage on the node.

use crate::support::{Report, Scratch};

fn heat(compiler: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("examples/heat.c");
    scratch.run(&format!("rsinst {compiler} -O2 heat.c -o app"));
    scratch
}

fn assert_run(report: &Report, runs: u64, processes: u64, steps: u64) {
    assert_eq!(report.0["run"]["count"], runs);
    assert_eq!(report.0["processes"], processes);
    assert_eq!(report.visits("relax"), processes * steps);
    assert_eq!(report.0["complete"], true);
}

#[test]
fn a_new_run_never_mixes_with_an_earlier_one() {
    let scratch = heat("gcc -fopenmp -DWITHOUT_MPI");
    // A batch script's variables are the same for all that it starts.
    scratch.run("export SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4; ./app 1; ./app 2; ./app 3");
    assert_run(&scratch.report(), 3, 1, 3);
    assert_run(&scratch.report_of("--run 1"), 3, 1, 1);
    // So are those of the shell that salloc starts.
    scratch.run("SLURM_JOB_ID=7 SLURM_STEP_ID=4294967290 SLURM_PROCID=0 SLURM_NTASKS=4 ./app 4");
    assert_run(&scratch.report(), 4, 1, 4);
}

#[test]
fn a_later_or_requeued_job_on_other_hosts_makes_a_new_run() {
    let scratch = heat("gcc -fopenmp -DWITHOUT_MPI");
    for (shared, job, rank) in [
        (
            "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NTASKS=2",
            "SLURM_RESTART_COUNT",
            "SLURM_PROCID",
        ),
        (
            "SLURM_JOB_ID=7 PALS_APID=a",
            "SLURM_RESTART_COUNT",
            "PALS_RANKID",
        ),
        ("PMI_SIZE=2", "PBS_JOBID", "PMI_RANK"),
        ("PMI_SIZE=2", "LSB_JOBID", "PMI_RANK"),
        ("PMI_SIZE=2", "JOB_ID", "PMI_RANK"),
        ("PMI_SIZE=2 JOB_ID=7", "SGE_TASK_ID", "PMI_RANK"),
        ("PMI_SIZE=2 PBS_JOBID=7", "I_MPI_HYDRA_UUID", "PMI_RANK"),
        ("PBS_JOBID=7", "ALPS_APP_ID", "ALPS_APP_PE"),
        ("MPIRUN_NPROCS=2", "MPIRUN_ID", "MPIRUN_RANK"),
    ] {
        scratch.run(&format!(
            "rm -rf app.rsinst; for n in 1 2; do export {shared} {job}=$n
             unshare -ru sh -c \"hostname node$n; {rank}=0 ./app 1; {rank}=1 ./app 1\"; done"
        ));
        assert_run(&scratch.report(), 2, 2, 1);
    }
}

#[test]
fn hydras_ranks_are_one_run_whatever_they_inherit() {
    let scratch = heat("gcc -fopenmp -DWITHOUT_MPI");
    scratch.run("mpiexec.mpich -pmi-port -n 3 ./app 2");
    assert_run(&scratch.report(), 1, 3, 2);
    scratch.run("PALS_APID=a PALS_RANKID=0 mpiexec.mpich -n 3 ./app 2");
    assert_run(&scratch.report(), 2, 3, 2);
}

#[test]
fn what_is_typed_into_the_shell_of_srun_is_no_rank() {
    let scratch = heat("gcc -fopenmp -DWITHOUT_MPI");
    let task =
        "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_PTY_PORT=9 PMIX_RANK=0";
    let on_terminal = |command| {
        scratch.run(&format!(
            "{task} script -qec '{command}' /dev/null </dev/null"
        ))
    };
    on_terminal("exec sh -ic \"./app 1; mpiexec.mpich -n 2 ./app 2; true\"");
    assert_run(&scratch.report_of("--run 1"), 2, 1, 1);
    assert_run(&scratch.report_of("--run 2"), 2, 2, 2);
    // The task itself is the first of eight.
    on_terminal("exec ./app 3");
    assert_eq!(scratch.report().0["complete"], false);
}

#[test]
fn two_launches_at_the_same_moment_stay_two() {
    for (compiler, launcher) in [("mpicc", "mpirun"), ("mpicc.mpich", "mpirun.mpich")] {
        let scratch = heat(&format!("{compiler} -fopenmp"));
        // Two launches of Open MPI 4 race to make the same folder for their sessions.
        let launch =
            |n| format!("mkdir {n}; OMPI_MCA_orte_tmpdir_base=$PWD/{n} {launcher} -np 2 ./app 5");
        scratch.run(&format!("({}) & {}; wait", launch(1), launch(2)));
        for run in 1..=2 {
            assert_run(&scratch.report_of(&format!("--run {run}")), 2, 2, 5);
        }
    }
}

#[test]
fn a_launch_that_runs_the_program_twice_makes_two_runs() {
    let scratch = heat("gcc -fopenmp -DWITHOUT_MPI");
    scratch.run("mpirun -np 2 sh -c './app 1; ./app 2; true'");
    assert_run(&scratch.report_of("--run 1"), 2, 2, 1);
    assert_run(&scratch.report_of("--run 2"), 2, 2, 2);
}

#[test]
fn ranks_are_grouped_by_each_schedulers_variables() {
    let launchers = [
        "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NTASKS=3 SLURM_PROCID",
        "FLUX_JOB_ID=ƒ2a FLUX_JOB_SIZE=3 FLUX_TASK_RANK",
        "LSB_JOBID=9 JSM_NAMESPACE_SIZE=3 JSM_NAMESPACE_RANK",
        "PALS_APID=abc PALS_RANKID",
        "PMI_SIZE=3 PMI_RANK",
        "PMI_PORT=node$rank:7 PMI_ID",
        "MPIRUN_ID=5 MPIRUN_NPROCS=3 PMI_ID=$rank MPIRUN_RANK",
        "SLURM_JOB_ID=7 SLURM_PROCID=0 ALPS_APP_ID=11 ALPS_APP_PE",
        "PALS_APID=abc PALS_RANKID=0 PMI_SIZE=3 PMI_RANK",
    ];
    let scratch = heat("gcc -fopenmp -DWITHOUT_MPI");
    for (earlier, variables) in launchers.iter().enumerate() {
        scratch.run(&format!(
            "for rank in 0 1 2; do {variables}=$rank ./app 2; done"
        ));
        assert_run(&scratch.report(), earlier as u64 + 1, 3, 2);
    }
}

#[test]
fn ranks_on_different_hosts_may_share_a_process_id() {
    let scratch = heat("mpicc -fopenmp");
    // Two ranks on each host, all with process id 1, and with different clocks.
    scratch.write(
        "rank.sh",
        "hostname node$((OMPI_COMM_WORLD_RANK / 2))\n\
         [ $OMPI_COMM_WORLD_RANK = 1 ] && export RSINST_CLOCK=clock_gettime\n\
         exec ./app 3\n",
    );
    for (earlier, storage) in ["direct", "node"].iter().enumerate() {
        scratch.run(&format!(
            "RSINST_STORAGE={storage} RSINST_OUT={storage} mpirun -np 4 --mca btl self,tcp \
             --mca btl_tcp_if_include lo unshare --uts --pid --fork --mount-proc sh rank.sh"
        ));
        let report = scratch.report_of(storage);
        assert_run(&report, 1, 4, 3);
        assert_eq!(
            report.0["run"]["hosts"],
            serde_json::json!(["node0", "node1"])
        );
        let files = scratch.run(&format!("ls {storage}/run-*/*.profile"));
        assert_eq!(files.lines().count(), [4, 2][earlier]);
    }
}

#[test]
fn a_launch_with_unmeasured_ranks_ends_and_is_incomplete() {
    let scratch = heat("mpicc -fopenmp");
    scratch.run("mpicc -fopenmp -O2 heat.c -o plain; mpirun -np 1 ./app 3 : -np 1 ./plain 3");
    let report = scratch.report();
    assert_eq!(
        (report.visits("relax"), &report.0["complete"]),
        (3, &false.into())
    );
}

#[test]
fn a_program_that_a_measured_one_starts_joins_its_run() {
    let scratch = heat("gcc -fopenmp -DWITHOUT_MPI");
    scratch.write(
        "parent.c",
        "#include <stdlib.h>\nint main(void) { return system(\"./app 2; ./app 2\"); }\n",
    );
    scratch.run("rsinst gcc parent.c -o parent");
    for storage in ["direct", "node"] {
        for (launcher, ranks) in [("", 1), ("mpirun -np 2", 2)] {
            let out = format!("{storage}{ranks}");
            scratch.run(&format!(
                "RSINST_STORAGE={storage} RSINST_OUT={out} {launcher} ./parent"
            ));
            let report = scratch.report_of(&out);
            assert_eq!(report.0["run"]["count"], 1);
            assert_eq!(report.0["processes"], 3 * ranks);
            assert_eq!(report.visits("relax"), 4 * ranks);
        }
    }
}

fn family() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/runtime/family.c");
    scratch.run("gcc family.c -o plain && rsinst -strict -functions=all gcc family.c -o app");
    scratch
}

#[test]
fn no_relative_of_the_program_notices_a_keeper() {
    let scratch = family();
    for (line, output) in [
        ("./app exec ./plain signals", "0 signals\n"),
        ("./app subreaper", "3 children\n"),
        ("unshare -rpf --mount-proc ./app children", "3 children\n"),
        ("./app close", "0 pipes stayed open\n"),
    ] {
        assert_eq!(scratch.run(line), output, "{line}");
    }
}

#[test]
fn every_kind_of_child_keeps_its_visits_and_paths() {
    let scratch = family();
    for storage in ["direct", "node"] {
        let report = |way| {
            // The pipe ends with the last descendant.
            scratch.run(&format!("RSINST_STORAGE={storage} ./app {way} | cat"));
            scratch.report()
        };
        let twice = report("twice");
        assert_eq!(twice.path_visits("fork_twice > first"), 101);
        assert_eq!(twice.path_visits("fork_twice > second"), 51);
        assert_eq!(report("vfork").path_visits("vfork_in_turn > work"), 3);
        let daemon = report("daemon");
        assert_eq!((daemon.visits("first"), daemon.visits("second")), (1, 1));
    }
}

#[test]
fn a_child_without_fork_handlers_does_its_parent_no_harm() {
    let scratch = family();
    assert_eq!(scratch.run("./app raw"), scratch.run("./plain raw"));
    let report = scratch.report();
    assert_eq!(
        (report.visits("first"), report.visits("descend")),
        (1, 2 * 3001)
    );
    assert_eq!(report.0["measurement"]["dropped_visits"], 0);
}

#[test]
fn a_program_stays_in_its_run_across_exec() {
    let scratch = family();
    for storage in ["direct", "node"] {
        for (launcher, ranks) in [("", 1), ("mpirun -np 2", 2)] {
            let out = format!("{storage}{ranks}");
            scratch.run(&format!(
                "RSINST_STORAGE={storage} RSINST_OUT={out} {launcher} \
                 ./app exec sh -c 'sleep 0.4; exec ./app exec'"
            ));
            let report = scratch.report_of(&out);
            assert_eq!(report.0["run"]["count"], 1, "{out}");
            assert_eq!(report.visits("work"), 2 * ranks, "{out}");
        }
    }
}

#[test]
fn the_experiment_may_be_a_link_or_be_deleted() {
    let scratch = family();
    for storage in ["direct", "node"] {
        scratch.run(&format!(
            "rm -rf app.rsinst; mkdir {storage} && ln -s {storage} app.rsinst"
        ));
        scratch.run(&format!("RSINST_STORAGE={storage} ./app exec"));
        assert_eq!(scratch.report_of(storage).visits("work"), 1);

        let output = scratch.run(&format!("RSINST_STORAGE={storage} ./app delete 2>errors"));
        assert_eq!(output, "3 children\n");
        assert!(scratch.run("cat errors").lines().count() <= 1);
    }
}

#[test]
fn a_bad_setting_costs_a_launch_one_warning() {
    let output = family().run("RSINST_FILTER=missing mpirun -np 3 ./app exec 2>&1");
    assert_eq!(output.matches("cannot read the filter").count(), 1);
}

#[test]
fn a_node_that_is_killed_whole_leaves_its_last_snapshot() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/faults/faults.c");
    scratch.run("rsinst gcc -O2 -fopenmp faults.c -o app");
    // When the first process of a namespace ends, the kernel kills the others, and the mount goes.
    scratch.write(
        "node.sh",
        "mount -t tmpfs none /dev/shm\n\
         RSINST_STORAGE=node ./app wait &\n\
         for second in $(seq 30); do\n\
           sleep 1; grep -qs wait_a_minute app.rsinst/*/*.snapshot && sleep 1 && exit\n\
         done\n\
         exit 1\n",
    );
    scratch.run("unshare --map-root-user --pid --fork --mount-proc sh node.sh");
    let report = scratch.report();
    assert_eq!(
        (report.visits("work"), &report.0["complete"]),
        (100, &false.into())
    );
}
