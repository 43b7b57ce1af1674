//! CMake's scan for C++20 modules, fpm and f2py, each with the line that the manual gives.

use crate::support::Scratch;

/// `main.cpp` is scanned like the module, though it exports nothing.
const CMAKE_LISTS: &str = "cmake_minimum_required(VERSION 3.28)
project(p CXX)
set(CMAKE_CXX_STANDARD 20)
include(CheckCXXSourceCompiles)
check_cxx_source_compiles(\"int main() {}\" COMPILES)
if(NOT COMPILES)
  message(FATAL_ERROR \"a probe gave another answer\")
endif()
add_executable(app main.cpp work.cpp)
target_sources(app PRIVATE FILE_SET CXX_MODULES FILES sums.cppm)
";

#[track_caller]
fn builds_modules(toolchain: &str, configure: &str) {
    let scratch = Scratch::with(&["build-tools", toolchain]);
    scratch
        .write("CMakeLists.txt", CMAKE_LISTS)
        .write(
            "sums.cppm",
            "export module sums;\nexport int twice(int x) { return 2 * x; }\n",
        )
        .write(
            "work.cpp",
            "import sums;\nint work(int x) { return twice(x); }\n",
        )
        .write(
            "main.cpp",
            "int work(int);\nint main() { return work(1) + work(2) + work(3) - 12; }\n",
        );
    scratch.run(&format!(
        "export RSINST_OPTIONS=-functions=all; {configure} -G Ninja -B build && ninja -C build && build/app"
    ));
    assert_eq!(scratch.report().path_visits("main > work"), 3);
    assert!(scratch.run("ninja -C build").contains("no work to do"));
}

#[test]
fn cmake_scans_for_modules_with_gcc_in_two_words() {
    builds_modules("gcc16", "CXX='rsinst g++' cmake");
}

#[test]
fn cmake_scans_for_modules_with_clang_in_one_word() {
    builds_modules(
        "clang19",
        "rsinst links bin clang++ && CXX=$PWD/bin/rsinst-clang++ cmake",
    );
}

#[test]
fn cmake_scans_for_modules_with_clang_behind_a_launcher() {
    builds_modules(
        "clang19",
        "CXX=clang++ cmake -DCMAKE_CXX_COMPILER_LAUNCHER=rsinst -DCMAKE_CXX_LINKER_LAUNCHER=rsinst",
    );
}

#[test]
fn fpm_builds_fortran_and_c() {
    let scratch = Scratch::with(&["build-tools"]);
    scratch
        .write("fpm.toml", "name = \"p\"\n")
        .write("src/leaf.c", "void leaf(void) {}\n")
        .write(
            "src/p.f90",
            "module p\ninterface\nsubroutine leaf() bind(c)\nend subroutine\nend interface\n\
             contains\nsubroutine work\ncall leaf\nend subroutine\nend module\n",
        )
        .write(
            "app/main.f90",
            "program app\nuse p\ncall work\ncall work\nend program\n",
        );
    scratch.run(
        "rsinst links bin gcc gfortran && PATH=$PWD/bin:$PATH RSINST_OPTIONS='-strict -functions=all' \
         fpm run --compiler rsinst-gfortran --c-compiler rsinst-gcc",
    );
    assert_eq!(scratch.report().path_visits("app > work > leaf"), 2);
}

/// Builds a Python module and calls it twice. Returns the folder, and what the build said.
#[track_caller]
fn f2py(settings: &str, flags: &str) -> (Scratch, String) {
    let scratch = Scratch::with(&["f2py"]);
    scratch.write(
        "one.f90",
        "subroutine one(k)\ninteger, intent(out) :: k\nk = 1\nend subroutine\n",
    );
    let said = scratch.run(&format!(
        "rsinst links bin gfortran && PATH=$PWD/bin:$PATH && export RSINST_OPTIONS=-functions=all && \
         {settings} f2py -c -m fx one.f90 {flags} 2>&1"
    ));
    let script = "import fx; print(fx.one() + fx.one())";
    assert_eq!(scratch.run(&format!("python -c '{script}'")), "2\n");
    (scratch, said)
}

#[test]
fn f2py_that_ignores_fc_builds_a_plain_module_and_says_so() {
    let (_, said) = f2py("CC='rsinst gcc' FC='rsinst gfortran'", "");
    assert!(said.contains("set F77 and F90"), "{said}");
}

#[test]
fn f2py_is_measured_by_variables_flags_or_meson() {
    for (settings, flags) in [
        ("F77=rsinst-gfortran F90=rsinst-gfortran", ""),
        (
            "CC='rsinst gcc'",
            "--f77exec=rsinst-gfortran --f90exec=rsinst-gfortran",
        ),
        ("CC='rsinst gcc' FC='rsinst gfortran'", "--backend meson"),
    ] {
        let (scratch, said) = f2py(settings, flags);
        assert!(!said.contains("without probes"), "{said}");
        assert_eq!(scratch.report().visits("one"), 2, "{settings} {flags}");
    }
}
