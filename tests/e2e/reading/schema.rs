//! Real reports against the published JSON Schema.

use super::synthetic::{on_device, single};
use crate::support::{repository, text};

const VALIDATE: &str = "import json, sys, jsonschema
schema, *reports = (json.load(open(path)) for path in sys.argv[1:])
for report in reports: jsonschema.validate(report, schema)";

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
    let [python, schema] = ["target/venv/bin/python", "spec/report.schema.json"].map(repository);
    let (python, schema) = (python.display(), schema.display());
    let validate = format!("'{python}' -c '{VALIDATE}' '{schema}'");
    scratch.run(&format!("{validate} *.json"));

    scratch.run(r#"sed 's/"visits":\([0-9]*\),"time_inc/"visits":"\1","time_inc/' 0.json > wrong"#);
    let refusal = scratch.attempt(&format!("{validate} wrong")).stderr;
    assert!(text(&refusal).contains("is not of type 'integer'"));
}
