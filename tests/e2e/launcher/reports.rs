//! What the report makes of stacks, in runs without probes.

use super::scratch_with;

#[test]
fn a_scripts_overview_reaches_the_work_and_blames_no_imbalance_or_hot_region() {
    let scratch = scratch_with(&["deep.c"]);
    scratch.run_undisturbed("gcc -g deep.c -o deep && rsinst run -t sh -c './deep; true'");
    let screen = scratch.run("rsinst report");
    assert!(screen.contains("(4 more) > fifth"), "{screen}");
    for part in ["2.00x", "hot, short regions"] {
        assert!(!screen.contains(part), "{screen}");
    }
    assert!(scratch.run("rsinst report --tree").contains("third"));
}

#[test]
fn nested_tasks_hang_under_the_code_that_made_them() {
    let scratch = scratch_with(&["deep.c"]);
    scratch.run_undisturbed("gcc -g -fopenmp deep.c -o deep && rsinst run ./deep tasks");
    let report = scratch.report();
    let paths = report.0["call_paths"].as_array().unwrap();
    let regions = report.0["regions"].as_array().unwrap();
    let region_of = |path: &serde_json::Value| &regions[path["region"].as_u64().unwrap() as usize];
    assert!(report.regions("work").count() > 0);
    for path in paths
        .iter()
        .filter(|path| region_of(path)["short_name"] == "split")
    {
        let caller = region_of(&paths[path["parent"].as_u64().unwrap() as usize]);
        assert_eq!(caller["kind"], "omp", "{caller}");
    }
}
