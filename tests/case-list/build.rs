//! Writes the macro `tests!` from the files that are there, so that a new case needs no entry.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

const CASES: &str = "../programs/cases";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={CASES}");
    let mut groups = BTreeMap::<_, String>::new();
    for entry in fs::read_dir(CASES)? {
        let path = entry?.path();
        let source = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        // The other files are included by a case.
        let Some((_, build)) = source.split_once(" build: ") else {
            continue;
        };
        let suffix = path.extension().unwrap_or_default().to_string_lossy();
        let group = match suffix {
            _ if build.starts_with("mpi") => "mpi",
            suffix if suffix.starts_with(['f', 'F']) => "fortran",
            _ => "c",
        };
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let name = file.to_lowercase().replace(['.', '-'], "_");
        *groups.entry(group).or_default() +=
            &format!("#[test] fn {name}() {{ ($check)({file:?}) }}\n");
    }
    let rules = groups
        .iter()
        .map(|(group, tests)| format!("({group}, $check:expr) => {{\n{tests}}};\n"));
    let rules = String::from_iter(rules);
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap()).join("tests.rs"),
        format!("#[macro_export]\nmacro_rules! tests {{\n{rules}}}\n"),
    )
}
