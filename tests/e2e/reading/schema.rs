//! Real reports against the published JSON Schema.

use super::diff::add_problem;
use super::synthetic::{on_device, single};
use crate::support::{Scratch, repository, text};

const VALIDATE: &str = "import json, sys, jsonschema
schema, *reports = (json.load(open(path)) for path in sys.argv[1:])
for report in reports: jsonschema.validate(report, schema)";

/// A command that takes the files to check.
fn validator(name: &str) -> String {
    let schema = format!("spec/{name}.schema.json");
    let [python, schema] = ["target/venv/bin/python", &schema].map(repository);
    format!(
        "'{}' -c '{VALIDATE}' '{}'",
        python.display(),
        schema.display()
    )
}

#[test]
fn comparisons_and_series_follow_their_schema_and_a_wrong_one_does_not() {
    let scratch = Scratch::new();
    for ranks in [1, 2, 4] {
        add_problem(&scratch, "weak", ranks, 10 * ranks);
    }
    for size in [2, 4, 8, 16, 32] {
        add_problem(&scratch, "sizes", 1, size);
    }
    let lines = ["weak --weak", "sizes", "sizes@1 sizes@2 --focus linear"];
    for (number, arguments) in lines.iter().enumerate() {
        scratch.run(&format!("rsinst diff --json {arguments} > {number}.json"));
    }
    let validate = validator("diff");
    scratch.run(&format!("{validate} *.json"));
    scratch.run(r#"sed 's/"runs":1/"runs":"1"/' 2.json > wrong"#);
    let refusal = scratch.attempt(&format!("{validate} wrong")).stderr;
    assert!(text(&refusal).contains("is not of type 'integer'"));
}

#[test]
fn reports_follow_the_schema_and_a_wrong_one_does_not() {
    let scratch = on_device();
    let stuck = single(|image| image.killed().at("main@1").entered(0.5));
    let samples = std::fs::read_dir(repository("tests/samples")).unwrap();
    let made_up = [scratch.path("app.rsinst"), stuck.path("app.rsinst")];
    let experiments = samples.map(|entry| entry.unwrap().path()).chain(made_up);
    for (number, path) in experiments.enumerate() {
        let path = path.display();
        scratch.run(&format!("rsinst report --json '{path}' > {number}.json"));
    }
    let validate = validator("report");
    scratch.run(&format!("{validate} *.json"));

    scratch.run(r#"sed 's/"visits":\([0-9]*\),"time_inc/"visits":"\1","time_inc/' 0.json > wrong"#);
    let refusal = scratch.attempt(&format!("{validate} wrong")).stderr;
    assert!(text(&refusal).contains("is not of type 'integer'"));
}
