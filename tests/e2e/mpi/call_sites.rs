//! MPI by call site.

use serde_json::Value;

use super::{Mpi, OPEN_MPI};
use crate::support::{Report, Scratch, repository};

/// A line for each site that has moved bytes. The sites of each function must add up to it.
fn sites(report: &Report) -> String {
    let (all, regions) = (
        report.0["call_sites"].as_array().unwrap(),
        &report.0["regions"],
    );
    let name =
        |site: &Value| regions[site["region"].as_u64().unwrap() as usize]["short_name"].clone();
    let mut lines = Vec::new();
    for site in all.iter().filter(|site| site["sizes"][0].is_object()) {
        let function = name(site);
        let function = function.as_str().unwrap();
        let own = all.iter().filter(|other| name(other) == function);
        let time: f64 = own.map(|site| site["time"].as_f64().unwrap()).sum();
        assert!(
            (time - report.sum(function, "time_inclusive")).abs() < 1e-6,
            "{function}"
        );
        let file = site["file"].as_str().unwrap().rsplit('/').next().unwrap();
        let sizes = site["sizes"].as_array().unwrap().iter();
        let sizes = Vec::from_iter(sizes.map(|it| format!("{} <= {}", it["calls"], it["up_to"])));
        let [line, visits, sent, received] =
            ["line", "visits", "bytes_sent", "bytes_received"].map(|key| &site[key]);
        let sizes = sizes.join(", ");
        lines.push(format!(
            "{file}:{line} {function} x {visits}, {sent}/{received} B: {sizes}"
        ));
    }
    lines.sort();
    lines.join("\n")
}

#[test]
fn three_calls_in_one_routine_have_their_own_lines_and_the_finding_names_the_slow_one() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/mpi/call_sites.c");
    for launch in [
        "rsinst $CC -O2 call_sites.c -o app; $RUN -np 2 ./app",
        "$CC -O1 -g call_sites.c -o app; MPICC=$CC $RUN -np 2 rsinst run ./app",
    ] {
        scratch.run(&OPEN_MPI.line(launch));
        let report = scratch.report();
        assert_eq!(
            sites(&report),
            "call_sites.c:10 MPI_Allreduce x 300, 4800/4800 B: 300 <= 8\n\
             call_sites.c:12 MPI_Allreduce x 240, 3840/3840 B: 240 <= 8\n\
             call_sites.c:13 MPI_Allreduce x 60, 1006632960/1006632960 B: 60 <= 8388608"
        );
        // On a crowded machine, any of them may wait longest.
        let all = report.0["call_sites"].as_array().unwrap();
        let slowest = all
            .iter()
            .find(|site| site["sizes"][0].is_object())
            .unwrap();
        let findings = report.0["findings"].as_array().unwrap();
        let finding = findings.iter().find(|it| it["kind"] == "collectives");
        assert_eq!(finding.unwrap()["line"], slowest["line"]);
    }
}

#[test]
fn a_call_has_the_same_share_as_its_region_although_threads_idle() {
    let scratch = Scratch::new();
    scratch.write(
        "idle.c",
        "#include <mpi.h>
         int main(int count, char **words) {
             _Pragma(\"omp parallel\") count = 1;
             MPI_Init(&count, &words);
             return MPI_Finalize();
         }",
    );
    scratch.run(&OPEN_MPI.line("rsinst $CC -fopenmp idle.c -o app; $RUN -np 1 ./app"));
    let share = |view| {
        let row = format!("rsinst report {view} | grep -m1 '^MPI_Init' | grep -oE '[0-9.]+%'");
        scratch.run(&row).lines().next().map(String::from)
    };
    assert_eq!(share("--calls"), share("--flat"));
}

#[test]
fn each_fortran_binding_has_call_sites() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/mpi/call_sites.F90");
    for (mpi, binding) in Mpi::all()
        .iter()
        .flat_map(|mpi| [1, 2, 3].map(|it| (mpi, it)))
    {
        let build = format!("rsinst $FC -DBINDING={binding} call_sites.F90 -o app");
        scratch.run(&mpi.line(&format!("{build}; $RUN -np 2 ./app")));
        let report = scratch.report();
        let all = report.0["call_sites"].as_array().unwrap().iter();
        let mut lines = Vec::from_iter(all.map(|site| site["line"].as_u64().unwrap()));
        lines.sort();
        assert_eq!(lines, [11, 12, 16, 17, 21, 24, 25, 25], "{build}");
        assert_eq!(
            sites(&report),
            "call_sites.F90:16 MPI_Send x 3, 12/0 B: 3 <= 4\n\
             call_sites.F90:17 MPI_Send x 3, 1200/0 B: 3 <= 512\n\
             call_sites.F90:21 MPI_Recv x 6, 0/1212 B: 3 <= 4, 3 <= 512",
            "{build} with mpicc{}",
            mpi.suffix
        );
    }
}

#[test]
fn an_older_experiment_says_that_it_has_no_call_sites() {
    let (scratch, older) = (Scratch::new(), repository("tests/samples/heat-v1"));
    let older = format!("'{}'", older.display());
    let view = scratch.run(&format!("rsinst report --calls {older}"));
    assert!(
        view.contains("This run does not say where MPI was called"),
        "{view}"
    );
    assert_eq!(scratch.report_of(&older).0.get("call_sites"), None);
}
