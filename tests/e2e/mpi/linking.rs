//! The adapter beside other MPI layers, in libraries, and on unusual link lines.

use super::{MPICH, Mpi, OPEN_MPI};
use crate::support::Scratch;

/// The library posts a receive that the program completes.
const LIBRARY: &str = "#include <mpi.h>
void post(int *in, MPI_Request *request) {
    MPI_Irecv(in, 9, MPI_INT, 0, 0, MPI_COMM_WORLD, request);
    MPI_Send(in + 9, 3, MPI_INT, 0, 0, MPI_COMM_WORLD);
}";

const MAIN: &str = "#include <mpi.h>
void post(int *in, MPI_Request *request);
int main(void) {
    int data[12] = {0};
    MPI_Request request;
    MPI_Init(0, 0);
    post(data, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Pcontrol(1, \"phase\");
    return MPI_Finalize();
}";

const INTERPOSER: &str = r#"#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    printf("saw %d\n", count);
    return PMPI_Send(data, count, type, to, tag, comm);
}
int MPI_Pcontrol(const int level, ...) {
    va_list more;
    va_start(more, level);
    printf("saw %s\n", va_arg(more, char *));
    va_end(more);
    return PMPI_Pcontrol(level);
}"#;

const SEEN: &str = "saw 3\nsaw phase\n";

/// Builds `app` by `build`, runs it through `launch`, and checks its output and its figures.
#[track_caller]
fn check(mpi: &Mpi, build: &str, launch: &str, output: &str) {
    let scratch = Scratch::new();
    scratch
        .write("main.c", MAIN)
        .write("post.c", LIBRARY)
        .write("layer.c", INTERPOSER);
    let built = scratch.attempt(&mpi.line(build));
    let complaints = crate::support::text(&built.stderr);
    assert!(
        built.status.success() && !complaints.contains("rsinst:"),
        "{complaints}"
    );
    let run = format!("$RUN -n 1 env LD_LIBRARY_PATH=. {launch} ./app");
    assert_eq!(scratch.run(&mpi.line(&run)), output);
    let report = scratch.report();
    for name in [
        "MPI_Init",
        "MPI_Irecv",
        "MPI_Send",
        "MPI_Wait",
        "MPI_Finalize",
    ] {
        let kinds = report.regions(name).map(|region| &region["kind"]);
        assert_eq!(Vec::from_iter(kinds), ["mpi"], "{name}");
        assert_eq!(report.visits(name), 1, "{name}");
    }
    assert_eq!(report.sum("MPI_Send", "bytes_sent"), 12.0);
    assert_eq!(report.sum("MPI_Wait", "bytes_received"), 12.0);
}

const SHARED_LAYER: &str = "$CC -shared -fPIC layer.c -o liblayer.so";
const PRELOAD: &str = "LD_PRELOAD=./liblayer.so";

#[test]
fn a_preloaded_layer_sees_calls_from_a_plain_library() {
    for mpi in Mpi::all() {
        let build = format!(
            "{SHARED_LAYER}; $CC -shared -fPIC post.c -o libpost.so; rsinst $CC main.c -L. -lpost -o app"
        );
        check(&mpi, &build, PRELOAD, SEEN);
    }
}

#[test]
fn a_call_counts_once_through_several_copies_of_the_adapter() {
    for script in ["{ global: *; };", "{ global: post; local: *; };"] {
        let build = format!(
            "{SHARED_LAYER}; echo '{script}' > exports
             rsinst $CC -shared -fPIC post.c -Wl,--version-script=exports -o libpost.so
             rsinst $CC main.c -L. -lpost -o app"
        );
        check(&MPICH, &build, PRELOAD, SEEN);
    }
}

#[test]
fn a_linked_layer_stays_linked() {
    for linker in ["bfd", "gold", "lld"] {
        let build = format!(
            "{SHARED_LAYER}; rsinst $CC -fuse-ld={linker} -Wl,--as-needed main.c post.c -L. -llayer -o app"
        );
        check(&MPICH, &build, "", SEEN);
    }
}

#[test]
fn a_program_may_define_mpi_functions_itself() {
    for mpi in Mpi::all() {
        check(&mpi, "rsinst $CC main.c post.c layer.c -o app", "", SEEN);
    }
    let archived =
        "$CC -c layer.c; ar rc liblayer.a layer.o; rsinst $CC main.c post.c -L. -llayer -o app";
    check(&MPICH, archived, "", SEEN);
}

#[test]
fn a_fortran_program_may_define_mpi_procedures_itself() {
    let program = "use mpi\ncall MPI_Init(i)\ncall MPI_Barrier(MPI_COMM_WORLD, i)\ncall MPI_Finalize(i)\nend\n";
    let layer = "subroutine MPI_Barrier(k, i)\nprint '(a)', 'saw'\ncall PMPI_Barrier(k, i)\nend\n";
    for mpi in Mpi::all() {
        let scratch = Scratch::new();
        scratch.write("app.f90", program).write("layer.f90", layer);
        let line = "rsinst $FC app.f90 layer.f90 -o app; $RUN -n 1 ./app";
        assert_eq!(scratch.run(&mpi.line(line)), "saw\n");
        let report = scratch.report();
        assert_eq!(report.visits("MPI_Barrier"), 1);
        assert_eq!(report.visits("mpi_barrier"), 0);
        let table = scratch.run("rsinst regions app");
        assert!(table.contains("measured as an MPI call"), "{table}");
    }
}

#[test]
fn calls_pass_through_when_measuring_is_off() {
    let scratch = Scratch::new();
    scratch
        .write("main.c", MAIN)
        .write("post.c", LIBRARY)
        .write("layer.c", INTERPOSER);
    let line = format!(
        "{SHARED_LAYER}; rsinst $CC main.c post.c -o app; $RUN -n 1 env RSINST_ENABLE=0 {PRELOAD} ./app"
    );
    assert_eq!(scratch.run(&MPICH.line(&line)), SEEN);
    assert!(!scratch.path("app.rsinst").exists());
}

#[test]
fn a_plain_compiler_may_link_with_the_library_named() {
    let objects = "$CC -c main.c post.c";
    let by_path = "$(gcc -print-file-name=libmpich.so)";
    check(
        &MPICH,
        &format!("{objects}; rsinst gcc main.o post.o {by_path} -o app"),
        "",
        "",
    );
    let before_objects = "-Wl,--no-as-needed $($CC --showme:link) main.o post.o";
    check(
        &OPEN_MPI,
        &format!("{objects}; rsinst gcc {before_objects} -o app"),
        "",
        "",
    );
}

#[test]
fn the_driver_may_run_clang() {
    let build =
        "OMPI_CC=clang rsinst $CC -Werror main.c post.c -o app; grep -q 'clang version' app";
    check(&OPEN_MPI, build, "", "");
}

#[test]
fn cmake_finds_mpi_for_c_and_fortran() {
    let lists = "cmake_minimum_required(VERSION 3.21)
        project(p C Fortran)
        find_package(MPI REQUIRED)
        add_executable(c main.c post.c)
        target_link_libraries(c MPI::MPI_C)
        add_executable(fortran main.f90)
        target_link_libraries(fortran MPI::MPI_Fortran)";
    let program = "use mpi_f08\ncall MPI_Init()\ncall MPI_Bcast(i, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)\ncall MPI_Finalize()\nend\n";
    let scratch = Scratch::new();
    scratch.write("CMakeLists.txt", lists);
    scratch.write("main.c", MAIN).write("post.c", LIBRARY);
    scratch.write("main.f90", program).run(&OPEN_MPI.line(
        "CC='rsinst gcc' FC='rsinst gfortran' cmake -G Ninja -B build -DMPI_EXECUTABLE_SUFFIX=.openmpi
         ninja -j 1 -C build; $RUN -n 1 build/c; $RUN -n 1 build/fortran",
    ));
    let (c, fortran) = (
        scratch.report_of("c.rsinst"),
        scratch.report_of("fortran.rsinst"),
    );
    assert_eq!(c.sum("MPI_Wait", "bytes_received"), 12.0);
    assert_eq!(fortran.sum("MPI_Bcast", "bytes_sent"), 4.0);
}

#[test]
fn the_drivers_of_one_compiler_share_their_wrappers() {
    let scratch = Scratch::new();
    scratch.write("main.c", MAIN).write("post.c", LIBRARY);
    scratch.run(&MPICH.line("$CC -c main.c post.c"));
    let archives = |link: &str| {
        let line = format!("rsinst {link} -Wl,--trace | grep librsinst_mpi | tail -n 1");
        scratch.run(&MPICH.line(&line))
    };
    let first = archives("$CC main.o post.o");
    assert!(first.contains("librsinst_mpi.a"), "{first}");
    assert_eq!(archives("$FC main.o post.o"), first);
    assert_eq!(archives("gcc main.o post.o -lmpich"), first);
}

#[test]
fn the_library_may_be_static() {
    // Debian's archive needs the libraries that its shared object needs.
    let needed = "$(readelf -d $(gcc -print-file-name=libmpich.so) | sed -n 's/.*NEEDED.*\\[\\(lib.*\\)\\]/-l:\\1/p')";
    let build = format!(
        "$CC -c main.c post.c; rsinst gcc main.o post.o -Wl,-Bstatic -lmpich -Wl,-Bdynamic {needed} -o app
         ! readelf -d app | grep libmpich"
    );
    check(&MPICH, &build, "", "");
}

#[test]
fn a_program_loads_the_same_libraries_as_without_rsinst() {
    let scratch = Scratch::new();
    scratch.write("main.c", MAIN).write("post.c", LIBRARY);
    scratch.write("serial.c", "int main(void) { return 0; }");
    scratch.write(
        "old.f90",
        "use mpi\ncall MPI_Init(i)\ncall MPI_Finalize(i)\nend\n",
    );
    for mpi in [OPEN_MPI, MPICH] {
        scratch.run(&mpi.line("$CC -c main.c post.c serial.c; $FC -c old.f90"));
        for link in ["$FC main.o post.o", "$CC serial.o", "$FC old.o"] {
            let needed = |wrapper| {
                let list = "ldd a.out | awk '{ print $1 }' | sort";
                scratch.run(&mpi.line(&format!("{wrapper} {link} -Wl,--as-needed; {list}")))
            };
            assert_eq!(needed("rsinst"), needed(""), "{link}");
        }
    }
}

#[test]
fn fortran_names_may_have_any_number_of_underscores() {
    for flag in ["-fno-underscoring", "-fsecond-underscore"] {
        let scratch = Scratch::new();
        scratch.write("app.f90", "call MPI_Init(i)\ncall MPI_Finalize(i)\nend\n");
        scratch.run(&OPEN_MPI.line(&format!(
            "rsinst $FC {flag} app.f90 -o app; $RUN -n 1 ./app"
        )));
        assert_eq!(scratch.report().visits("MPI_Finalize"), 1, "{flag}");
    }
}

#[test]
fn a_weak_reference_finds_mpi_only_where_it_does_without_rsinst() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/unchanged/weak_mpi.c");
    for link in ["gcc", "$CC -Wl,--as-needed", "$CC -Wl,--no-as-needed"] {
        let output = |prefix| {
            scratch.run(&MPICH.line(&format!("{prefix} {link} weak_mpi.c -o app 2>&1; ./app")))
        };
        assert_eq!(output("rsinst -strict"), output(""), "{link}");
    }
    assert_eq!(scratch.report().visits("MPI_Init"), 1);
}
