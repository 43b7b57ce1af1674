//! Line tables are kept where the user has said nothing of debugging information.

mod check;

use check::assert_lines_and_same_code;

use super::*;

fn has_lines(scratch: &Scratch, line: &str) -> bool {
    let sections = scratch.run(&format!("{line} -o out && readelf -SW out"));
    sections.contains(".debug_line")
}

#[test]
fn gcc_keeps_lines_and_its_code() {
    let scratch = Scratch::new();
    assert_lines_and_same_code(&scratch, "gcc -O2", "hot.c");
    assert_lines_and_same_code(&scratch, "g++ -O3 -Werror -frandom-seed=hunter2", "hot.c");
    assert_lines_and_same_code(&scratch, "gfortran -O2 -cpp", "hot.f90");
}

#[test]
fn llvm_keeps_lines_and_its_code() {
    let scratch = Scratch::new();
    assert_lines_and_same_code(&scratch, "clang -O2", "hot.c");
    assert_lines_and_same_code(&scratch, "clang++ -O3 -Werror -x c++", "hot.c");
    assert_lines_and_same_code(&scratch, "flang-new-19 -O2 -cpp", "hot.f90");
}

#[test]
fn the_users_choice_is_kept() {
    let script = ("cc", "#!/bin/sh\nexec gcc $FLAG \"$@\"\n");
    let scratch = scratch_with(&[PROGRAM, &[script]].concat());
    scratch.run("chmod +x cc");
    for (line, is_kept) in [
        ("rsinst gcc main.c work.c", true),
        ("rsinst mpicc -c main.c", true),
        ("rsinst ./cc -c main.c", true),
        ("FLAG=-g0 rsinst ./cc -c main.c", false),
        ("rsinst gcc -g0 -c main.c", false),
        ("rsinst clang -g -g0 -c main.c", false),
        ("rsinst gcc -s -c main.c", false),
        ("rsinst gcc -s main.c work.c", false),
        ("rsinst -nosrc gcc -c main.c", false),
    ] {
        assert_eq!(has_lines(&scratch, line), is_kept, "{line}");
    }
    for command in ["rsinst gcc -g", "FLAG=-g rsinst ./cc"] {
        scratch.run(&format!(
            "{command} -c work.c && readelf -wi work.o | grep DW_TAG_formal_parameter"
        ));
    }
}

#[test]
fn a_vendors_fork_gets_nothing() {
    let fork =
        "#!/bin/sh\n[ $1 != --version ] || printf 'Cray '\nclang \"$@\" | sed 's/^Debian //'\n";
    let scratch = scratch_with(&[("main.c", MAIN_C), ("cc", fork)]);
    assert!(!has_lines(&scratch, "chmod +x cc && rsinst ./cc -c main.c"));
    assert_eq!(probed(&scratch, "out"), ["main"]);
}

#[test]
fn a_device_pass_gets_nothing() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/unchanged/offload_image.c");
    for line in [
        "rsinst gcc -fopenmp -foffload=nvptx-none",
        "rsinst -mode=serial -functions=none gcc -Werror -fopenmp -foffload=nvptx-none",
        "rsinst clang -nogpuinc -nogpulib --cuda-host-only -x hip",
    ] {
        assert!(!has_lines(&scratch, &format!("{line} -c offload_image.c")));
    }
}

#[test]
fn assembly_text_dependencies_and_messages_stay_as_they_are() {
    let unvectorised = "void g(void);\nvoid f(int n) {\n#pragma clang loop vectorize(enable)\n\
        for (int i = 0; i < n; i++) g();\n}\n";
    let files = [("main.c", MAIN_C), ("loop.c", unvectorised)];
    for line in [
        "$W gcc -S main.c && $W gcc -E main.c && $W gcc -M main.c && $W gcc -MD -c main.c",
        "$W clang -S main.c && $W clang -E main.c && $W clang -save-temps -c main.c",
        "$W clang -O2 -c loop.c",
    ] {
        builds_alike(&files, line);
    }
    let line = "${W:+rsinst -functions=none} clang -O2 -Werror=vla -MD -c loop.c";
    builds_alike(&files, line).run("readelf -SW loop.o | grep debug_line");
}

#[test]
fn a_source_that_cannot_be_rewritten_has_lines() {
    let source =
        "#pragma GCC target(\"avx2\")\n#ifdef __AVX2__\nint f(void) { return 1; }\n#endif\n";
    let scratch = scratch_with(&[("a.c", source)]);
    assert!(has_lines(&scratch, "rsinst gcc -c a.c"));
    assert_eq!(probed(&scratch, "out"), [""; 0]);
}

#[test]
fn a_precompiled_header_is_used_just_where_the_plain_build_uses_it() {
    // The header changes after it is precompiled, so the result shows which form was read.
    let files = [
        ("n.h", "enum { N = 1 };\n"),
        ("a.c", "#include \"n.h\"\nint main(void) { return N; }\n"),
    ];
    for (compiler, made, used) in [
        ("gcc", "", ""),
        ("gcc", "", "-g"),
        ("gcc", "-g", ""),
        ("g++", "-g1", "-g1"),
    ] {
        for wrapper in ["$W", "${W:+rsinst -functions=none}"] {
            let line = format!(
                "mkdir s && mv a.c n.h s && cd s && echo '#include <n.h>' > all.h \
                 && $W {compiler} {made} -isystem . all.h && echo 'enum {{ N = 2 }};' > n.h \
                 && sed -i s/n.h/all.h/ a.c && {wrapper} {compiler} {used} -isystem . -MD -c a.c \
                 && $W {compiler} a.o && {{ RSINST_ENABLE=0 ./a.out; echo $?; }}"
            );
            builds_alike(&files, &line);
        }
    }
}

#[test]
fn optimising_at_the_link_records_no_flags() {
    let scratch = scratch_with(PROGRAM);
    let line = "rsinst gcc -O2 -flto -frandom-seed=hunter2 main.c work.c";
    assert!(has_lines(&scratch, line));
    scratch.run("! readelf -wi out | grep hunter2");
}
