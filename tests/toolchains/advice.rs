//! A tuned BLAS is not taken for the reference one, and Intel's compilers give their reasons.

use crate::support::Scratch;

#[test]
fn a_call_of_openblas_has_no_finding() {
    let scratch = Scratch::with(&["openblas"]);
    scratch
        .copy("tests/programs/advice/kernels.c")
        .run_undisturbed(
            r#"set -e; rsinst gcc -O2 kernels.c -lblas -lm -o app
        root=${RSINST_TOOLCHAINS:-$HOME/.cache/rsinst-toolchains}
        cat "$root"/openblas/usr/lib/*/*/* >/dev/null
        LD_LIBRARY_PATH=$(ls -d "$root"/openblas/usr/lib/*/openblas-serial) \
            RSINST_EVENTS=CPUTIME@f2000 ./app blas"#,
        );
    let report = scratch.report();
    assert!(report.0["regions"].to_string().contains("openblas-serial"));
    assert_eq!(report.0["findings"], serde_json::json!([]));
}

#[test]
fn intels_compilers_say_why_a_loop_is_not_vectorised_and_make_the_same_code() {
    let scratch = Scratch::with(&["icx", "ifx"]);
    let mut said = String::new();
    for (build, source) in [("icx -O2", "planted.c"), ("ifx", "planted.f90")] {
        scratch.copy(&format!("tests/programs/advice/{source}"));
        said += &scratch.run(&format!(
            "set -e; rsinst -strict {build} -c {source} -o asked.o 2>&1
            rsinst -strict {build} -c {source} -o plain.o -qopt-report=0 2>&1
            for name in asked plain; do objdump -d $name.o | tail -n +3 >$name.s; done
            cmp asked.s plain.s; if grep -q -e opt-report -e /remarks asked.o; then exit 1; fi
            rsinst {build} asked.o -o app; RSINST_EVENTS=CPUTIME@f1000 ./app scalar_loop"
        ));
        let report = scratch.report();
        let mut loops = report.0["loops"].as_array().unwrap().iter();
        let inner = loops.find(|it| it["remark"].is_string()).unwrap();
        said += &format!("{source}:{}: {}\n", inner["line"], inner["remark"]);
    }
    insta::assert_snapshot!(said, @r#"
    planted.c:34: "not vectorised: each step needs u[j][i-1] from the one before"
    planted.f90:29: "not vectorised: each step needs u(i-1,j) from the one before"
    "#);
}
