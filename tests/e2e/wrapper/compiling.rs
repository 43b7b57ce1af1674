//! Every shape of compile line gives the usual files, and instrumented objects.

use super::*;

const MODULE: &str = "module sums\ncontains\nfunction twice(x)\ninclude 'types.inc'\ntwice = 2 * x\nend function\nend module\n";
const USER: &str = "program p\nuse sums\ninteger i\ndo i = 1, 3\nprint *, twice(i)\nend do\nend\n";
const FORTRAN: Files = &[
    ("src/sums.f90", MODULE),
    ("src/types.inc", "integer twice, x\n"),
    ("src/user.F90", USER),
    ("mod/keep", ""),
];

#[test]
fn the_usual_line_shapes_build_and_measure() {
    for line in [
        "$W gcc -c main.c work.c && $W gcc main.o work.o -o app",
        "$W clang -O2 -Werror -std=c99 -I. -DX main.c work.c -lm -oapp",
        "$W g++ main.c work.c -o app",
        "cp work.c w.txt && $W gcc -x c w.txt -x none main.c -o app",
        "$W gcc main.c -x c - -o app < work.c",
        "$W clang -x c -c - < work.c && $W gcc main.c ./-.o -o app",
        "cat work.c | $W gcc -x c -c /dev/stdin && $W gcc main.c stdin.o -o app",
        "$W gcc -E work.c -o work.i && $W gcc main.c work.i -o app",
        "echo '-o app @inner' > outer && echo \"'main.c' work.c\" > inner && $W gcc @outer",
        "gcc -S main.c && $W gcc -c main.s work.c && $W gcc main.o work.o -o app",
        "$W clang -c -- work.c && $W clang -o app -- main.c work.o",
        "$W env A=1 gcc -c work.c && $W nice -n 1 /usr/bin/gcc main.c work.o -o app",
        "$W gcc -g3 -pipe -P -C -finput-charset=latin1 main.c work.c -o app",
        "$W gcc -O2 -flto -c main.c work.c && $W gcc -O2 -flto main.o work.o -o app",
        "$W clang -O2 -flto -c main.c work.c && $W clang -flto -fuse-ld=gold main.o work.o -o app",
    ] {
        let scratch = builds_alike(PROGRAM, &format!("{line} && ./app"));
        assert_eq!(scratch.report().visits("work"), 3, "{line}");
        assert!(probed(&scratch, "app").contains(&"work".into()), "{line}");
    }
}

#[test]
fn what_makes_no_object_is_left_alone() {
    for flags in [
        "-E work.c",
        "-MM work.c",
        "-S work.c",
        "-fsyntax-only work.c",
        "--version",
        "-dumpmachine",
        "-x c -c /dev/null -o /dev/null",
    ] {
        builds_alike(PROGRAM, &format!("$W gcc {flags}"));
    }
    builds_alike(&[], "$W mpicc -show");
}

#[test]
fn arguments_and_odd_paths_reach_the_compiler_byte_for_byte() {
    let files = [(
        "it's \"a\" $dir/é b.c",
        "#include <stdio.h>\nint main(void) { return puts(TEXT __FILE__) < 0; }\n",
    )];
    let line = r#"$W gcc "-DTEXT=\"$(printf '\351') \$HOME \`x\` ; * \\\\\"" it*/*.c -o 'my app' && './my app'"#;
    let scratch = builds_alike(&files, line);
    let file = scratch.path(files[0].0);
    assert_eq!(
        regions(&scratch, "'my app'")[0]["file"],
        file.to_str().unwrap()
    );
}

#[test]
fn a_line_too_long_for_the_system_goes_through_a_response_file() {
    let flags: String = (0..3000)
        .map(|n| format!("-Wl,--defsym=a_rather_long_symbol_name_{n}=0\n"))
        .collect();
    let files = [PROGRAM, &[("flags", &flags)]].concat();
    assert_eq!(
        builds_alike(&files, "$W gcc main.c work.c @flags -o app && ./app")
            .report()
            .visits("work"),
        3
    );
}

#[test]
fn side_files_get_their_usual_names() {
    for line in [
        "$W gcc -g -gsplit-dwarf -c work.c -o w.o && $W gcc -g -gsplit-dwarf main.c w.o -o app",
        "$W clang -g -gsplit-dwarf main.c work.c -o app",
        "$W gcc -save-temps -fstack-usage -O3 -fopt-info-all=info.log -c work.c && $W gcc main.c work.o -o app",
        "$W clang -fstack-usage main.c work.c && $W clang -fstack-usage main.c work.c -o app",
    ] {
        assert_eq!(
            builds_alike(PROGRAM, &format!("{line} && ./app"))
                .report()
                .visits("work"),
            3,
            "{line}"
        );
    }
}

#[test]
fn coverage_notes_match_the_object_even_after_a_warning() {
    let scratch = scratch_with(&[(
        "a.c",
        "static void unused(void) {}\nint main(void)\n{\nreturn 0;\n}\n",
    )]);
    let counts = scratch.run(
        "rsinst gcc -Wall --coverage -c a.c && rsinst gcc --coverage a.o && ./a.out && gcov -t a.o",
    );
    assert!(counts.contains("1:    4:return 0;"), "{counts}");
}

#[test]
fn precompiled_headers_work() {
    let files = [
        (
            "all.h",
            "#ifndef ALL\n#define ALL\nstatic int twice(int x) { return 2 * x; }\n#endif\n",
        ),
        ("a.c", "int main(void) { return twice(0); }\n"),
    ];
    for line in [
        "$W gcc -x c-header all.h && $W gcc -Winvalid-pch -include all.h a.c",
        "$W clang -x c-header all.h -o all.pch && $W clang -include-pch all.pch a.c",
        "$W clang all.h -o all.pch && $W clang -Xclang -include-pch -Xclang all.pch -Xclang -include -Xclang all.h a.c",
    ] {
        assert_eq!(
            builds_alike(&files, &format!("{line} && ./a.out"))
                .report()
                .visits("twice"),
            1,
            "{line}"
        );
    }
}

#[test]
fn the_assembler_finds_its_includes() {
    let files = [
        (
            "a.c",
            "__asm__(\".incbin \\\"blob\\\"\");\nint f(void) { return 1; }\n",
        ),
        ("data/blob", "1234"),
    ];
    for compiler in ["gcc", "clang"] {
        assert_eq!(
            probed(
                &builds_alike(&files, &format!("$W {compiler} -Idata -c a.c")),
                "a.o"
            ),
            ["f"]
        );
    }
}

#[test]
fn module_files_are_the_originals() {
    for compiler in ["gfortran", "flang-new-19"] {
        for line in [
            format!(
                "$W {compiler} -Jmod -c src/sums.f90 && $W {compiler} -Jmod src/user.F90 sums.o -o app"
            ),
            format!(
                "cat src/sums.f90 src/user.F90 > src/both.f90 && $W {compiler} src/both.f90 -o app"
            ),
        ] {
            assert_eq!(
                builds_alike(FORTRAN, &format!("{line} && ./app"))
                    .report()
                    .visits("twice"),
                3,
                "{line}"
            );
        }
    }
    builds_alike(
        FORTRAN,
        "$W gfortran -cpp -MMD -c src/sums.f90 src/user.F90",
    );
}

#[test]
fn an_unchanged_module_keeps_its_time_and_a_stale_one_is_not_read() {
    let both = |value| {
        format!("module m\ninteger, parameter :: n = {value}\nend module\nuse m\nprint *, n\nend\n")
    };
    let scratch = scratch_with(&[("a.f90", &both(1))]);
    let time = scratch
        .run("gfortran a.f90 && touch -d @1000 m.mod && rsinst gfortran a.f90 && stat -c %Y m.mod");
    assert_eq!(time, "1000\n");
    scratch.write("a.f90", both(2).replace("module m\n", "mod&\n&ule m\n"));
    assert_eq!(scratch.run("rsinst gfortran a.f90 && ./a.out").trim(), "2");
}

#[test]
fn objects_are_reproducible_and_name_the_original() {
    let scratch =
        scratch_with(&[FORTRAN, &[("src/work.c", WORK_C), ("src/work.cpp", WORK_C)]].concat());
    for (compiler, source) in [
        ("gcc", "work.c"),
        ("g++", "work.cpp"),
        ("clang", "work.c"),
        ("gfortran", "sums.f90"),
        ("gfortran", "user.F90"),
        ("flang-new-19", "sums.f90"),
    ] {
        let compile = format!("rsinst -strict -functions=all {compiler} -g -c src/{source} -o");
        let dump = scratch.run(&format!(
            "{compile} 1.o && {compile} 2.o && cmp 1.o 2.o && readelf -s -wi 1.o"
        ));
        let name = dump
            .lines()
            .find(|line| line.contains("DW_AT_name"))
            .unwrap();
        assert!(name.ends_with(source), "{compiler}: {name}");
        assert!(
            !text(&fs::read(scratch.path("1.o")).unwrap()).contains("/rsinst-"),
            "{compiler}"
        );
        let symbol = dump.lines().find(|line| line.contains(" FILE ")).unwrap();
        assert!(
            symbol.ends_with(source) || symbol.ends_with("FIRModule"),
            "{compiler}: {symbol}"
        );
    }
}

#[test]
fn a_prefix_map_makes_objects_independent_of_their_folder() {
    let scratch = scratch_with(&[("one/work.c", WORK_C), ("another/work.c", WORK_C)]);
    let compile = "rsinst -functions=all gcc -g -I$PWD -ffile-prefix-map=$PWD=/src -c work.c";
    scratch.run(&format!(
        "cd one && {compile} && cd ../another && {compile} && cmp work.o ../one/work.o"
    ));
    assert_eq!(regions(&scratch, "one/work.o")[0]["file"], "/src/work.c");
}

#[test]
fn ccache_may_stand_on_either_side() {
    let scratch = scratch_with(PROGRAM);
    let statistics = scratch.run(
        "export CCACHE_DIR=$PWD/cache RSINST_OPTIONS='-strict -functions=all'; rsinst links bin gcc && \
         rsinst ccache gcc -MD -c work.c && rm work.o work.d && rsinst ccache gcc -MD -c work.c && test -f work.d && \
         ccache --print-stats && ccache bin/rsinst-gcc -c main.c && ccache rsinst gcc main.o work.o && ./a.out",
    );
    assert!(
        statistics.contains("preprocessed_cache_hit\t1"),
        "{statistics}"
    );
    assert_eq!(scratch.report().path_visits("main > work"), 3);
}

#[test]
fn module_units_compile_and_their_users_get_probes() {
    let scratch = scratch_with(&[
        (
            "sums.cpp",
            "export module sums;\nexport int twice(int x) { return 2 * x; }\n",
        ),
        (
            "main.cpp",
            "import sums;\nint main() { return twice(0); }\n",
        ),
    ]);
    let (status, stderr) = outcome(
        &scratch,
        "rsinst g++ -std=c++20 -fmodules-ts sums.cpp main.cpp && ./a.out",
    );
    assert_eq!(
        stderr,
        "rsinst: warning: sums.cpp: compiled without probes: it is a C++ module unit\n"
    );
    assert_eq!((status, scratch.report().visits("main")), (Some(0), 1));
    assert!(scratch.run("rsinst regions a.out").contains("module unit"));
    let strict = "rsinst -strict g++ -std=c++20 -fmodules-ts -c sums.cpp";
    assert_eq!(outcome(&scratch, strict).0, Some(1));
}

/// gfortran behind Intel's banner and spellings. It shows the way that such a compiler takes through
/// the wrapper, not that the real one accepts it.
const VENDOR_STAND_IN: &str = r#"#!/bin/sh
for word; do
    shift
    case $word in
    --version) echo 'ifx (IFX) 2024.0.0 Intel Corporation'; exit;;
    -fsyntax-only|-fpreprocessed|-J*|-fopenmp) exit 1;;
    -module) word=-J;;
    -qopenmp) word=-fopenmp;;
    -assume) word=-D;;
    esac
    set -- "$@" "$word"
done
exec gfortran "$@"
"#;

#[test]
fn a_vendors_compiler_gets_none_of_gccs_flags() {
    let files = [FORTRAN, &[("ifx", VENDOR_STAND_IN)]].concat();
    let compiler = "$W ./ifx -qopenmp -module mod -assume byterecl";
    let line = format!(
        "chmod +x ifx && {compiler} -c src/sums.f90 && {compiler} src/user.F90 sums.o && ./a.out"
    );
    assert_eq!(builds_alike(&files, &line).report().visits("twice"), 3);
}

#[test]
fn an_output_that_is_a_symbolic_link_fares_as_with_the_compiler() {
    let files = [("work.c", WORK_C), ("work.f90", "subroutine work\nend\n")];
    for command in ["gcc work.c", "clang work.c", "flang-new-19 work.f90"] {
        let line = format!(
            "mkdir in && : > in/empty && echo old > in/full && for file in absent empty full; do \
             ln -s $file in/$file.o && $W {command} -c -o in/$file.o || exit; done; \
             find in -type l | sort; grep -l ELF in/*"
        );
        assert_eq!(
            probed(&builds_alike(&files, &line), "in/absent.o"),
            ["work"]
        );
    }
}

#[test]
fn code_that_is_built_by_way_of_assembly_links_and_stays_with_its_caller() {
    let line = "$W gcc -S work.c && $W gcc -c work.s && $W gcc main.c work.o -o app && ./app";
    let report = builds_alike(PROGRAM, line).report();
    assert_eq!((report.visits("main"), report.visits("work")), (1, 0));
}

#[test]
fn a_program_reads_the_same_columns_with_clang() {
    let source = "#include <stdio.h>\n#define HERE(x) __builtin_COLUMN()\n\
        int main(void) {   printf(\"%d %d\\n\",  HERE( 1 ),\t\t__builtin_COLUMN()); }\n";
    builds_alike(&[("a.c", source)], "$W clang a.c && ./a.out");
}

#[test]
fn flang_takes_probes_after_a_continued_directive_in_fixed_form() {
    let source = "      subroutine f\n!$omp parallel\n      call g\n!$omp end\n!$omp+parallel\n      \
        call g\n      end\n";
    let line = "$W flang-new-19 -g -fopenmp -c a.f && \
        readelf --debug-dump=decodedline a.o | awk '$1 ~ /a.f$/ && $2 + 0 > last { last = $2 } END { print last }'";
    let (scratch, trace) = compare(&[("a.f", source)], line);
    assert_eq!(trace.stdout, "7\n");
    assert!(probed(&scratch, "a.o").contains(&"omp parallel".into()));
}
