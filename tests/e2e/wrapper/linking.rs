//! Links: the variant, archives, shared libraries, other targets.

use rsinst_runtime::{Flavour, Library};

use super::*;

const HYBRID_C: &str = r#"#include <mpi.h>
int main(int argc, char **argv)
{
    int rank, data[4] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel for
    for (int i = 0; i < 4; i++)
        data[i] = i;
    if (rank == 0)
        MPI_Send(data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
"#;

const EXCHANGE_F90: &str = "module exchange
use mpi
contains
subroutine swap()
integer :: rank, error, data(4) = 0
call mpi_comm_rank(mpi_comm_world, rank, error)
if (rank == 0) call mpi_send(data, 4, mpi_integer, 1, 0, mpi_comm_world, error)
if (rank == 1) call mpi_recv(data, 4, mpi_integer, 0, 0, mpi_comm_world, mpi_status_ignore, error)
end subroutine
end module
";

const MAIN_F90: &str = "use exchange
call mpi_init(i)
!$omp parallel
!$omp end parallel
call swap()
call mpi_finalize(i)
end
";

#[track_caller]
fn assert_run_has(scratch: &Scratch, sends: u64, parallel_visits: u64) {
    scratch.run("mpirun -np 2 ./app");
    let report = scratch.report();
    assert_eq!(
        (report.visits("main"), report.visits("omp parallel")),
        (2, parallel_visits)
    );
    assert_eq!(
        (
            report.visits("MPI_Send"),
            report.sum("MPI_Send", "bytes_sent")
        ),
        (sends, 16.0 * sends as f64)
    );
}

#[test]
fn the_variant_comes_from_the_objects_and_libraries() {
    let scratch = scratch_with(&[("foo.c", HYBRID_C)]);
    scratch.run("rsinst mpicc -fopenmp -c foo.c && ar rcs libfoo.a foo.o");
    for link in [
        "mpicc -fopenmp foo.o",
        "gcc foo.o -lmpi -lgomp",
        "gcc -L. -lfoo $(gcc -print-file-name=libgomp.so) $(mpicc --showme:libdirs)/libmpi.so",
    ] {
        let (status, stderr) = outcome(&scratch, &format!("rsinst -strict -v {link} -o app"));
        assert!(
            status == Some(0) && stderr.contains("linking the hybrid runtime"),
            "{link}\n{stderr}"
        );
        assert_run_has(&scratch, 1, 4);
    }
}

#[test]
fn a_mode_limits_what_is_measured() {
    let scratch = scratch_with(&[("foo.c", HYBRID_C)]);
    for (mode, sends, parallel_visits) in [("mpi", 1, 0), ("OpenMP", 0, 4), ("ser", 0, 0)] {
        scratch.run(&format!(
            "SKIN_MODE={mode} rsinst -strict mpicc -fopenmp foo.c -o app"
        ));
        assert_run_has(&scratch, sends, parallel_visits);
    }
}

#[test]
fn a_mode_adds_no_compiler_flag() {
    let scratch = scratch_with(&[("exchange.f90", EXCHANGE_F90), ("main.f90", MAIN_F90)]);
    let (status, stderr) = outcome(&scratch, "rsinst -mode=mpi+omp mpif90 -o app *.f90");
    assert_eq!((status, stderr.lines().count()), (Some(0), 1), "{stderr}");
    assert!(stderr.contains("directives stay off"));
    assert_run_has(&scratch, 1, 0);
    assert_eq!(
        outcome(
            &scratch,
            "rsinst -mode=mpi+omp mpif90 -fopenmp -o app *.f90"
        ),
        (Some(0), String::new())
    );
    assert_run_has(&scratch, 1, 4);
}

#[test]
fn special_links_work() {
    for line in [
        "$W gcc -static main.c work.c -o app",
        "$W gcc -static-pie -fPIE main.c work.c -o app",
        "$W gcc -r main.c work.c -o both.o && $W gcc both.o -o app",
        "$W gcc -ffunction-sections -Wl,--gc-sections -s -fuse-ld=gold main.c work.c -o app",
        "$W gcc -c work.c && ar rcsT libw.a work.o && $W gcc main.c -L. -lw -o app",
        "$W gcc -fsanitize=undefined -no-pie main.c work.c -o app",
        "$W gcc -shared -fPIC -Wl,--no-undefined work.c -o libw.so && $W gcc main.c ./libw.so -o app",
        "$W gcc -shared -fPIC -nostdlib $(gcc -print-file-name=crtbeginS.o) work.c -lc -lgcc \
         $(gcc -print-file-name=crtendS.o) -Wl,-z,defs -o libw.so && $W gcc main.c ./libw.so -o app",
    ] {
        let scratch = builds_alike(PROGRAM, &format!("{line} && ./app"));
        assert_eq!(scratch.report().path_visits("main > work"), 3, "{line}");
    }
}

#[test]
fn plug_ins_share_one_runtime_under_a_plain_host_and_survive_dlclose() {
    let host = "#include <dlfcn.h>\n\
        int main(int argc, char **argv) {\n\
        for (int i = 1; i < argc; i++) {\n\
        void *library = dlopen(argv[i], RTLD_NOW);\n\
        ((int (*)(int))dlsym(library, \"work\"))(1);\n\
        dlclose(library); } }\n";
    let scratch = scratch_with(&[("host.c", host), ("work.c", WORK_C), ("other.c", WORK_C)]);
    scratch.run(
        "export RSINST_OPTIONS='-strict -functions=all'; gcc host.c -ldl -o host && \
         rsinst gcc -shared -fPIC work.c -o one.so && rsinst clang -shared -fPIC other.c -o two.so && \
         ./host ./one.so ./two.so ./one.so",
    );
    let report = scratch.report();
    assert_eq!(
        (report.visits("work"), report.regions("work").count()),
        (3, 2)
    );
    assert_eq!(report.0["processes"], 1);
    assert!(!scratch.run("nm -D one.so").contains("link_with_rsinst"));
}

#[test]
fn a_link_without_rsinst_names_the_cure() {
    let (status, stderr) = outcome(
        &scratch_with(PROGRAM),
        "rsinst gcc -c main.c && gcc main.o work.c",
    );
    assert!(
        status == Some(1) && stderr.contains("link_with_rsinst_"),
        "{stderr}"
    );
}

#[test]
fn a_program_for_arm_gets_its_own_runtime() {
    let scratch = scratch_with(PROGRAM);
    let compiler = "rsinst -strict -functions=all aarch64-linux-gnu-gcc";
    scratch.run(&format!(
        "{compiler} -c work.c && {compiler} -static main.c work.o -o app && qemu-aarch64 ./app"
    ));
    assert_eq!(scratch.report().path_visits("main > work"), 3);
}

#[test]
fn a_target_without_a_runtime_is_passed_through() {
    let scratch = scratch_with(PROGRAM);
    let compile = "clang --target=thumbv7m-none-eabi -c main.c -o";
    let (status, stderr) = outcome(&scratch, &format!("rsinst {compile} 1.o && {compile} 2.o"));
    assert_eq!((status, stderr.lines().count()), (Some(0), 1), "{stderr}");
    assert!(
        stderr
            .contains("main.c: compiled without probes: the runtime cannot be built for thumbv7m"),
        "{stderr}"
    );
    let content = |object| scratch.run(&format!("readelf -rs -x .text -x .ARM.exidx {object}"));
    assert_eq!(content("1.o"), content("2.o"));
    assert!(scratch.run("rsinst regions 1.o").contains("thumbv7m"));
}

#[test]
fn a_program_without_the_c_library_runs_unmeasured() {
    let scratch = scratch_with(&[("start.c", "void _start(void) { __builtin_trap(); }\n")]);
    let (status, stderr) = outcome(
        &scratch,
        "rsinst -functions=all gcc -nostdlib -static start.c -o app",
    );
    assert!(
        status == Some(0) && stderr.contains("app: linked without the runtime"),
        "{stderr}"
    );
    assert_ne!(
        scratch.attempt("ulimit -c 0; ./app").status.code(),
        Some(128 + 11)
    );
}

#[test]
fn neither_a_cache_nor_tmpdir_is_needed() {
    let scratch = scratch_with(PROGRAM);
    scratch.run(
        "RSINST_CACHE=/dev/null/x TMPDIR=/no/such rsinst -strict gcc main.c work.c && ./a.out",
    );
    assert_eq!(scratch.report().visits("main"), 1);
}

#[test]
fn a_link_is_reproducible_and_depends_on_no_file_that_vanishes() {
    let scratch = scratch_with(PROGRAM);
    let link = "rsinst gcc main.o work.o -Wl,--dependency-file=app.dep -o";
    scratch.run(&format!(
        "rsinst gcc -g -c main.c work.c && {link} first && {link} app && cmp first app"
    ));
    scratch.run("grep -q work.o app.dep && printf 'app:\n\tfalse\n' >> app.dep && make -q -r -f app.dep app");
}

#[test]
fn a_static_fortran_program_has_every_thread_function_that_its_library_calls() {
    let text = "open (9, status='scratch', asynchronous='yes')\n\
        write (9, *, asynchronous='yes') 1\nclose (9)\nprint *, 1\nend\n";
    for flags in ["-static", "-static-pie -fPIE", "-static -fuse-ld=gold"] {
        let line = format!("$W gfortran {flags} p.f90 -o app && ./app");
        let scratch = builds_alike(&[("p.f90", text)], &line);
        assert_eq!(scratch.report().visits("main"), 1, "{flags}");
    }
}

#[test]
fn a_link_that_fails_in_the_c_library_only_with_the_runtime_steps_down() {
    let text = "#include <stdlib.h>\nvoid _start(void) { _Exit(0); }\n";
    let (status, stderr) = outcome(
        &scratch_with(&[("start.c", text)]),
        "rsinst -functions=all gcc -nostartfiles start.c -o app && ./app",
    );
    assert!(
        status == Some(0) && stderr.contains("app: linked without the runtime"),
        "{stderr}"
    );
}

/// Symbols that glibc 2.28 has in libpthread or libdl, and that got a new version when they moved.
const MOVED_SYMBOLS: &[&str] = &[
    "dladdr",
    "dladdr1",
    "dlclose",
    "dlerror",
    "dlopen",
    "dlsym",
    "dlvsym",
    "pthread_getspecific",
    "pthread_key_create",
    "pthread_key_delete",
    "pthread_setspecific",
];

#[test]
fn the_runtime_needs_nothing_newer_than_glibc_2_28() {
    let scratch = Scratch::new();
    for flavour in [Flavour::Executable, Flavour::SharedLibrary] {
        Library::precompiled(flavour, &scratch.path("")).unwrap();
        // Only a link with `--wrap` has the functions that the wrappers call.
        let imports = scratch.run(
            "gcc -shared start.o -Wl,--whole-archive librsinst.a -Wl,--no-whole-archive,-z,defs \
             $(nm -u librsinst.a | sed -n 's/.* \\(__real_.*\\)/-Wl,--defsym,\\1=0/p') \
             -lpthread -ldl -o all.so && nm -D --undefined-only all.so",
        );
        let versioned = imports
            .split_whitespace()
            .filter_map(|word| word.split_once("@GLIBC_2."));
        let minor = |version: &str| version.split('.').next().unwrap().parse::<u32>().unwrap();
        let newer = versioned
            .filter(|(name, version)| minor(version) > 28 && !MOVED_SYMBOLS.contains(name));
        assert!(imports.contains("clock_gettime@GLIBC_2."), "{imports}");
        assert_eq!(Vec::from_iter(newer), []);
    }
}
