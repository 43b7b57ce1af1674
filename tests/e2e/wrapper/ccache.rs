//! ccache in front of rsinst serves an object only to a command that would make the same.

use super::*;

const EXCLUDE_WORK: &str = "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE work\nSCOREP_REGION_NAMES_END\n";

/// Compiles under changing settings with one cache. Returns how often the cache served.
#[track_caller]
fn never_stale(prepare: &str, compiler: &str) -> u32 {
    let scratch = scratch_with(PROGRAM);
    scratch.run("rsinst links bin gcc && mkdir masks other && cp work.c other");
    scratch.run("ln -s $(which ccache) masks/rsinst-gcc");
    let prepare = format!("export CCACHE_DIR=$PWD/cache RSINST_OPTIONS=-functions=all; {prepare}");
    let has_probe = |settings: &str| {
        scratch.run(&format!(
            "{prepare}; {settings}; rm -f work.o; {compiler} -MD -c work.c"
        ));
        scratch.run("nm work.o").contains("link_with_rsinst")
    };
    let filtered = "export RSINST_OPTIONS='-functions=all -filter=filter'";
    assert!(!has_probe("export RSINST_MODE=none"));
    assert!(has_probe(":"));
    assert!(has_probe(":"));
    assert!(!has_probe("export RSINST_OPTIONS=-functions=none"));
    scratch.write("filter", EXCLUDE_WORK);
    assert!(!has_probe(filtered));
    scratch.write("filter", EXCLUDE_WORK.replace("work", "rest"));
    assert!(has_probe(filtered));

    has_probe("cd other");
    let file = scratch.path("other/work.c");
    assert_eq!(
        regions(&scratch, "other/work.o")[0]["file"],
        file.to_str().unwrap()
    );
    let statistics = scratch.run(&format!("{prepare}; ccache --print-stats"));
    let rows = statistics.lines().filter_map(|row| row.split_once('\t'));
    let hits = rows.filter(|row| row.0.ends_with("_cache_hit"));
    hits.map(|row| row.1.parse::<u32>().unwrap()).sum()
}

#[test]
fn before_two_words() {
    assert_eq!(never_stale(":", "ccache rsinst gcc"), 1);
}

#[test]
fn before_clang() {
    assert_eq!(never_stale(":", "ccache rsinst clang -Werror"), 1);
}

#[test]
fn under_the_name_of_a_link() {
    let path = "PATH=$PWD/masks:$PWD/bin:$PATH";
    assert_eq!(never_stale(path, "rsinst-gcc"), 1);
}

#[test]
fn before_an_mpi_wrapper() {
    let compiler = "export MPICH_CC='rsinst gcc'";
    assert_eq!(never_stale(compiler, "ccache mpicc.mpich"), 1);
}

#[test]
fn in_depend_mode() {
    assert_eq!(
        never_stale("export CCACHE_DEPEND=1", "ccache rsinst gcc"),
        0
    );
}

#[test]
fn another_rsinst_compiles_anew_even_if_ccache_does_not_look() {
    let statistics = scratch_with(PROGRAM).run(
        "export CCACHE_DIR=$PWD/cache CCACHE_COMPILERCHECK=none; cp $(which rsinst) . && \
         ccache ./rsinst gcc -c work.c && echo >> rsinst && ccache ./rsinst gcc -c work.c && \
         ccache --print-stats",
    );
    assert!(statistics.contains("\ncache_miss\t2"), "{statistics}");
}

#[test]
fn text_that_the_user_preprocesses_is_not_changed() {
    let scratch = scratch_with(PROGRAM);
    assert_eq!(
        scratch.run("CCACHE_DIR=$PWD/cache ccache rsinst gcc -E work.c"),
        scratch.run("gcc -E work.c")
    );
}

#[test]
fn a_cmake_project_that_turns_it_on_heeds_a_new_filter() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n\
        set(CMAKE_C_COMPILER_LAUNCHER ccache)\nadd_executable(app main.c work.c)\n";
    let scratch = scratch_with(PROGRAM);
    scratch
        .write("CMakeLists.txt", lists)
        .write("filter", EXCLUDE_WORK);
    scratch.run("CC='rsinst -functions=all gcc' cmake -B b");
    let build = |options: &str| {
        scratch.run(&format!(
            "CCACHE_DIR=$PWD/cache RSINST_OPTIONS={options} cmake --build b --clean-first"
        ));
        probed(&scratch, "b/app")
    };
    assert_eq!(build(""), ["main", "work"]);
    assert_eq!(build("-filter=$PWD/filter"), ["main"]);
}
