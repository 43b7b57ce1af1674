//! `rsinst regions`.

use super::*;

#[test]
fn every_kind_of_file_lists_its_regions_once_and_in_order() {
    let scratch = scratch_with(PROGRAM);
    scratch.run(
        "rsinst gcc -fPIC -c work.c main.c && ar rcs fat.a work.o main.o && mkdir sub && ar rcsT sub/thin.a work.o main.o && \
         rsinst gcc -shared work.o main.o -o lib.so && rsinst gcc fat.a -s -Wl,--gc-sections -o app && \
         rsinst gcc -flto work.c main.c -o gcc-lto && rsinst clang -flto -fuse-ld=gold work.c main.c -o clang-lto",
    );
    for file in [
        "work.o main.o",
        "fat.a",
        "sub/thin.a",
        "lib.so",
        "app",
        "gcc-lto",
        "clang-lto",
    ] {
        let listed = regions(&scratch, file);
        let summary = |region: &Value| {
            format!(
                "{} {} {}",
                region["short_name"], region["line"], region["probed"]
            )
        };
        assert_eq!(
            Vec::from_iter(listed.iter().map(summary)),
            ["\"main\" 2 true", "\"work\" 1 false"],
            "{file}"
        );
    }
    let table = scratch.run("rsinst regions app");
    assert!(
        table.contains("work  left out: ") && table.ends_with("1 probed, 1 left out\n"),
        "{table}"
    );
}

#[test]
fn control_characters_are_shown_escaped() {
    let scratch = scratch_with(&[("a\x1b[2J.c", MAIN_C)]);
    let table = scratch.run("rsinst gcc -c a*.c -o a.o && rsinst regions a.o");
    assert!(
        table.contains("a\\u{1b}[2J.c") && !table.contains('\x1b'),
        "{table}"
    );
}

#[test]
fn a_wrong_file_is_named_with_the_cause() {
    let scratch = scratch_with(PROGRAM);
    scratch
        .run("gcc -c work.c && rsinst gcc -c main.c && head -c 900 main.o > cut.o && : > empty.o");
    for (file, status, cause) in [
        ("missing.o", 1, "cannot read"),
        ("main.c", 1, "is not an object"),
        ("empty.o", 1, "is not an object"),
        ("cut.o", 1, "damaged"),
        ("/dev/zero", 1, "is not a file"),
        ("work.o", 0, "no region table"),
    ] {
        let (code, stderr) = outcome(&scratch, &format!("rsinst regions {file}"));
        assert!(
            code == Some(status) && stderr.contains(file) && stderr.contains(cause),
            "{file}: {stderr}"
        );
    }
}
