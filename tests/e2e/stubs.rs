//! Annotated projects that keep the files of `rsinst stubs`, built with and without rsinst.

use crate::snapshots::{assert_snapshot, transcript};
use crate::support::Scratch;

const C: &str = r#"#include "rsinst.h"
int main(void)
{
    RSINST_SCOPE("all");
    RSINST_BEGIN("step");
    RSINST_PARAMETER("level", 3);
    RSINST_METRIC("cells", 2.5);
    RSINST_END("step");
    RSINST_PAUSE();
    RSINST_RESUME();
    return 0;
}
"#;

const FORTRAN: &str = "program app
  use rsinst
  call rsinst_begin_phase('all')
  call rsinst_begin('step')
  call rsinst_parameter('level', 3)
  call rsinst_metric('cells', 2.5d0)
  call rsinst_end('step')
  call rsinst_parameter(name='method', value='cg')
  call rsinst_end('all')
  call rsinst_pause()
  call rsinst_resume()
end program
";

#[test]
fn a_project_builds_plainly_and_records_through_rsinst() {
    for (options, compiler, sources) in [
        (
            "-user",
            "gcc -std=c89 -pedantic-errors -Wall -Wextra -Werror",
            "-Ilib app.c",
        ),
        (
            "-user",
            "clang++ -x c++ -pedantic -Wall -Werror",
            "-Ilib app.c",
        ),
        (
            "",
            "gfortran -std=f2003 -Wall -Wextra -Werror",
            "-Jlib lib/rsinst.F90 app.f90",
        ),
        ("-user", "flang-new-19 -Werror", "lib/rsinst.F90 app.f90"),
    ] {
        let scratch = Scratch::new();
        scratch.write("app.c", C).write("app.f90", FORTRAN);
        scratch.run("rsinst stubs lib");
        let build_and_run = format!("{compiler} {sources} -o app 2>&1 && ./app 2>&1");
        assert_eq!(scratch.run(&build_and_run), "");
        assert!(!scratch.path("app.rsinst").exists());
        assert_eq!(
            scratch.run(&format!("rsinst -strict {options} {build_and_run}")),
            ""
        );
        let report = scratch.report();
        assert_eq!(report.path_visits("all > step > level=3"), 1, "{compiler}");
        assert_eq!(report.0["metrics"]["cells"], 2.5, "{compiler}");
    }
}

#[test]
fn stubs_replace_only_themselves() {
    let scratch = Scratch::new();
    scratch.write("own/rsinst.h", "/* mine */\n");
    let lines = [
        "rsinst stubs --language C++",
        "rsinst stubs",
        "rsinst stubs own",
        "rsinst stubs rsinst.h",
        "cat own/rsinst.h",
        "echo '/* edited */' >>rsinst.h && rsinst stubs",
    ];
    assert_snapshot("stubs", &transcript(&scratch, lines));
}
