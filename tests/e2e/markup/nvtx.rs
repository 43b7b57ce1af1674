//! NVTX, with NVIDIA's headers and libraries from `tests/requirements.txt`.

use super::{outline, with_program};
use crate::snapshots::assert_snapshot;
use crate::support::{Scratch, repository};

/// A folder with a program, in which `new` and `old` are NVTX of CUDA 13 and 11.
fn with_nvtx(file: &str) -> Scratch {
    let scratch = with_program(file);
    std::os::unix::fs::symlink(repository("target/venv"), scratch.path("venv")).unwrap();
    let packages = "venv/lib/*/site-packages/nvidia";
    scratch.run(&format!(
        "ln -s {packages}/cu13 new && ln -s {packages}/nvtx old"
    ));
    scratch
}

/// Runs a line, which must print this, and returns what it measured.
#[track_caller]
fn measure(scratch: &Scratch, line: &str, output: &str) -> String {
    let printed = scratch.run(&format!("rm -rf *.rsinst; ({line}) 2>&1"));
    assert_eq!(printed, output, "{line}");
    outline(&scratch.report(), &[])
}

#[test]
fn each_form_of_range_is_a_region_however_the_program_is_built() {
    let scratch = with_nvtx("nvtx.c");
    let plain = scratch.run("gcc -Inew/include nvtx.c -o plain && ./plain");
    let launched = measure(&scratch, "rsinst run ./plain", &plain);
    assert_snapshot("markup-nvtx", &launched);
    for line in [
        "rsinst -strict -user gcc -Inew/include nvtx.c && ./a.out",
        "rsinst run ./a.out",
        "rsinst -user -functions=all clang -fuse-ld=gold -O2 -Iold/include nvtx.c && RSINST_TRACE=1 ./a.out",
        "rsinst -user gcc -O2 -flto -shared -fPIC -Dmain=work -Inew/include nvtx.c -o libwork.so \
         && echo 'int work(void); int main(void) { return work(); }' >main.c \
         && gcc main.c ./libwork.so && ./a.out",
    ] {
        assert_eq!(measure(&scratch, line, &plain), launched, "{line}");
    }
    for options in ["", "-user -nonvtx"] {
        let line = format!("rsinst {options} gcc -Inew/include nvtx.c && ./a.out");
        assert_eq!(measure(&scratch, &line, &plain), "");
    }
}

#[test]
fn classes_helpers_and_other_threads_keep_the_counts_exact() {
    let line = "rsinst -strict -user g++ -Inew/include nvtx.cpp -pthread && ./a.out";
    assert_snapshot(
        "markup-nvtx-cpp",
        &measure(&with_nvtx("nvtx.cpp"), line, ""),
    );
}

#[test]
fn nvidias_libraries_are_reached_without_a_mark_on_the_environment() {
    let scratch = with_nvtx("nvtx.f90");
    for library in ["old/lib/libnvToolsExt.so.1", "new/lib/libnvtx3interop.so.1"] {
        let line = format!(
            "rsinst -strict -user gfortran nvtx.f90 {library} && LD_LIBRARY_PATH=old/lib:new/lib ./a.out"
        );
        let found = measure(&scratch, &line, "unset\n");
        assert_eq!(found, "all > step: 5\nall: 1\n");
    }
}

#[test]
fn pythons_ranges_are_measured_when_asked_for() {
    let scratch = with_nvtx("nvtx.c");
    scratch.write(
        "a.py",
        "import nvtx\nfor _ in range(3):\n    with nvtx.annotate('step', domain='solver'):\n        nvtx.mark('mark')\n",
    );
    let found = measure(&scratch, "rsinst run -e NVTX venv/bin/python a.py", "");
    assert_eq!(found, "solver: step > mark: 3\nsolver: step: 3\n");
}

#[test]
fn another_tool_goes_first_with_one_warning() {
    let scratch = with_nvtx("nvtx.c");
    let tool = "#include <stdio.h>\n\
        int InitializeInjectionNvtx2(void *exports) { puts(\"theirs\"); return 1; }\n\
        void *InitializeInjectionNvtx2_fnptr = InitializeInjectionNvtx2;\n";
    scratch.write("tool.c", tool).run(
        "gcc -shared -fPIC tool.c -o tool.so && rsinst -user gcc -Inew/include nvtx.c \
         && rsinst -user gcc -Inew/include nvtx.c tool.c -o linked",
    );
    let lines = [
        "NVTX_INJECTION64_PATH=./tool.so ./a.out",
        "NVTX_INJECTION64_PATH=./tool.so rsinst run ./a.out",
        "./linked",
    ];
    let text = crate::snapshots::transcript(&scratch, lines);
    assert_snapshot("markup-nvtx-other-tool", &text);
}

#[test]
fn a_program_without_nvtx_hears_nothing_of_it() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int main(void) { return 0; }");
    for linker in ["bfd", "gold"] {
        let line = format!(
            "rsinst -user gcc -fuse-ld={linker} a.c && ./a.out && NVTX_INJECTION64_PATH=tool.so ./a.out"
        );
        assert_eq!(measure(&scratch, &line, ""), "");
    }
}

#[test]
fn forgotten_ends_cost_bounded_room_and_no_visit() {
    let scratch = with_nvtx("nvtx.c");
    let source = "#include <nvtx3/nvToolsExt.h>
        int main(void) {
            nvtxRangePop();
            nvtxRangeEnd(12345);
            for (int i = 0; i < 5000; i++) nvtxRangeStartA(\"lost\");
            nvtxMarkA(0);
        }";
    scratch.write("a.c", source);
    let found = measure(
        &scratch,
        "rsinst -user gcc -Inew/include a.c && ./a.out",
        "",
    );
    let report = scratch.report();
    assert_eq!(report.visits("lost"), 5000);
    assert!(report.0["call_paths"].as_array().unwrap().len() < 100);
    let warnings = found.lines().filter(|line| line.starts_with('!'));
    assert_snapshot(
        "markup-nvtx-forgotten",
        &Vec::from_iter(warnings).join("\n"),
    );
}
