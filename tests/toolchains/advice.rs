//! A tuned BLAS is not taken for the reference one.

use crate::support::Scratch;

#[test]
fn a_call_of_openblas_has_no_finding() {
    let scratch = Scratch::with(&["openblas"]);
    scratch.copy("tests/programs/advice/kernels.c").run(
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
