//! Make, CMake, autoconf with libtool, and Meson, with only the compiler changed.

use super::*;

const OPTIONS: &str = "export RSINST_OPTIONS='-strict -functions=all'";

/// Builds the program `app`, which leaves no experiment, and then measures it.
#[track_caller]
fn build_and_measure(files: Files, build: &str, app: &str) -> Scratch {
    let scratch = scratch_with(&[PROGRAM, files].concat());
    scratch.run(&format!("{OPTIONS}; {build}"));
    assert_eq!(scratch.run("find . -name '*.rsinst'"), "", "{build}");
    scratch.run(&format!("RSINST_OUT=app.rsinst {app}"));
    assert_eq!(scratch.report().path_visits("main > work"), 3, "{build}");
    scratch
}

#[test]
fn make_builds_in_parallel_through_an_archive_from_another_folder() {
    let makefile = "app: main.o lib/libw.a\n\t$(CC) $^ -o $@\n\
        lib/libw.a:\n\tmkdir lib && cd lib && $(CC) -c ../work.c && $(AR) rcs libw.a work.o\n";
    let scratch = build_and_measure(
        &[("Makefile", makefile)],
        "CC=\"rsinst gcc\" make -j2",
        "./app",
    );
    assert_eq!(
        regions(&scratch, "app")[1]["file"],
        scratch.path("work.c").to_str().unwrap()
    );
}

const CMAKE_LISTS: &str = "cmake_minimum_required(VERSION 3.21)
project(p C)
include(CheckCSourceRuns)
check_c_source_runs(\"int main(void) { return 0; }\" RUNS)
if(NOT RUNS OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR CMAKE_C_IMPLICIT_LINK_LIBRARIES MATCHES \"rsinst|dl\")
  message(FATAL_ERROR \"a probe gave another answer\")
endif()
add_library(w SHARED work.c)
add_executable(app main.c)
target_precompile_headers(app PRIVATE <stdio.h>)
target_link_libraries(app w)
";

#[test]
fn cmake_takes_rsinst_in_three_ways() {
    for configure in [
        "CC='rsinst gcc' cmake -G 'Unix Makefiles'",
        "rsinst links bin gcc && cmake -G Ninja -DCMAKE_C_COMPILER=$PWD/bin/rsinst-gcc",
        "cmake -G Ninja -DCMAKE_C_COMPILER=gcc -DCMAKE_C_COMPILER_LAUNCHER=rsinst -DCMAKE_C_LINKER_LAUNCHER=rsinst",
    ] {
        let build = format!("{configure} -B build && cmake --build build");
        build_and_measure(&[("CMakeLists.txt", CMAKE_LISTS)], &build, "build/app");
    }
}

#[test]
fn cmake_with_ninja_preprocesses_fortran_itself() {
    let files = [
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(p Fortran)\nadd_executable(app main.f work.F90)\n",
        ),
        (
            "main.f",
            "      use m\n      do i = 1, 3\n      call work\n      end do\n      end\n",
        ),
        (
            "work.F90",
            "#define NAME work\nmodule m\ncontains\nsubroutine NAME\nend subroutine\nend module\n",
        ),
    ];
    let scratch = build_and_measure(
        &files,
        "FC='rsinst gfortran' cmake -G Ninja -B build 2> said && ! grep . said && ninja -C build",
        "build/app",
    );
    let work = &regions(&scratch, "build/app")[1];
    assert_eq!(
        (work["file"].as_str(), &work["line"]),
        (scratch.path("work.F90").to_str(), &4.into())
    );
}

#[test]
fn meson_builds() {
    let script = "project('p', 'c')\n\
        assert(meson.get_compiler('c').run('int main(void) { return 0; }').returncode() == 0)\n\
        executable('app', 'main.c', link_with: static_library('w', 'work.c'))\n";
    build_and_measure(
        &[("meson.build", script)],
        "CC='rsinst gcc' meson setup build && ninja -C build",
        "build/app",
    );
}

const CONFIGURE_AC: &str = "AC_INIT([p], [1])
AC_CONFIG_AUX_DIR([aux])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_OPENMP
LT_INIT([disable-static])
AC_CHECK_SIZEOF([long])
AC_CHECK_FUNCS([clock_gettime no_such_function])
AC_CHECK_LIB([old], [work])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
";

const MAKEFILE_AM: &str = "lib_LTLIBRARIES = libw.la
libw_la_SOURCES = work.c
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libw.la
";

#[test]
fn autoconf_finds_the_same_even_in_an_instrumented_library() {
    let configure = |name: &str, compiler: &str| {
        format!(
            "mkdir {name} && cd {name} && {compiler} -fPIC -c ../work.c -o old.o && ar rcs libold.a old.o && \
             ../configure CC='{compiler}' LDFLAGS=-L$PWD && cd .."
        )
    };
    let build = format!(
        "autoreconf -i && {} && {} && make -C wrapped",
        configure("plain", "gcc"),
        configure("wrapped", "rsinst gcc")
    );
    let files = [("configure.ac", CONFIGURE_AC), ("Makefile.am", MAKEFILE_AM)];
    let scratch = build_and_measure(&files, &build, "wrapped/app");
    let header = scratch.run("cat wrapped/config.h");
    assert_eq!(header, scratch.run("cat plain/config.h"));
    assert!(header.contains("#define HAVE_LIBOLD 1"));
}

#[test]
fn a_test_program_that_loads_an_instrumented_library_leaves_no_experiment() {
    let build = "rsinst gcc -shared -fPIC work.c -o libw.so && mkdir meson-private && \
        for test in conftest cmTC_0a1b2 meson-private/output.exe; do \
        rsinst gcc main.c ./libw.so -o $test && ./$test || exit; done; \
        rsinst gcc main.c ./libw.so -o app";
    build_and_measure(&[], build, "./app");
}
