//! The optimisation report of icx and ifx, which have a vectoriser of their own.

use std::ffi::OsString;
use std::fs;

use rsinst_model::loops::Remark;
use rsinst_toolchain::Error;

use super::{Said, file_name, meaning, to_file};
use crate::compile::jobs::Jobs;
use crate::compile::line_tables;

const REPORT: [&str; 2] = ["-qopt-report=2", "-qopt-report-phase=vec"];
/// Older versions know no phases.
const FIRST_IFX: u32 = 2025;
/// With these, the user wants a report, or the code is made by the link.
const CONFLICTS: &str = "-qopt-report -opt-report -ipo -fast";
/// How the options of icx's optimiser start that make the report.
const OPTIONS: &str = "-intel-opt-report";
const FILE_OPTION: &str = "-intel-opt-report-file=";

/// Parts of the report's remarks. Of a loop that it has copied for overlapping arrays, only the
/// other copy counts.
const REMARKS: &[(&str, Remark)] = &[
    ("LOOP WAS VECTORIZED", Remark::Vectorised),
    ("loop with function call", Remark::Call),
    ("function call to", Remark::Call),
    ("loop control variable", Remark::UnknownCount),
    ("multiple exits", Remark::UnknownCount),
    ("switch statement", Remark::Branch),
    ("vector dependence prevents", Remark::Dependence),
    ("precise FP model", Remark::Sum),
    ("seems inefficient", Remark::Cost),
];

pub fn is_wanted(jobs: Jobs) -> bool {
    let banner = &jobs.session.compiler.banner;
    banner.starts_with("Intel") || banner.starts_with("ifx")
}

pub fn flags(jobs: Jobs) -> Option<Vec<OsString>> {
    let Jobs { session, unit } = jobs;
    if session.has_word_starting(CONFLICTS) {
        return None;
    }
    if unit.is_fortran() {
        // The report would add line tables to an object that has none.
        let has_lines = !line_tables::flags(jobs).is_empty()
            || session
                .words()
                .any(|word| matches!(&*word, "-g" | "-g1" | "-g2" | "-g3"));
        let flags = REPORT.map(OsString::from).into_iter();
        return (has_lines && session.compiler.major_version >= FIRST_IFX)
            .then(|| Vec::from_iter(flags.chain([to_file(jobs, "-qopt-report-file=")])));
    }
    let options = options_of_icx(jobs)?;
    let options = options.lines().map(|option| match option {
        FILE_OPTION => to_file(jobs, FILE_OPTION),
        _ => option.into(),
    });
    Some(options.flat_map(|it| ["-mllvm".into(), it]).collect())
}

/// If icx's driver saw the request, it would record the command line or drop the line tables. So
/// it is asked once what it would tell its optimiser.
fn options_of_icx(jobs: Jobs) -> Option<String> {
    let toolchain = &jobs.session.compiler.toolchain;
    let ask = |folder: &std::path::Path| -> anyhow::Result<()> {
        let mut command = toolchain.command();
        let script = "-### -O2 -qopt-report-file=@ -c -x c /dev/null";
        command.args(REPORT).args(script.split(' '));
        let plan = command.output()?;
        anyhow::ensure!(plan.status.success());
        let plan = String::from_utf8_lossy(&plan.stderr);
        let words = plan.split_whitespace().map(|word| word.trim_matches('"'));
        let options = words.filter(|word| word.starts_with(OPTIONS));
        let options = Vec::from_iter(options.map(|word| word.trim_end_matches('@')));
        Ok(fs::write(folder.join("options"), options.join("\n")).map_err(Error::at(folder))?)
    };
    let key = toolchain.fingerprint();
    let entry = jobs.session.cache.entry("report", &key, ask).ok()?;
    let options = fs::read_to_string(entry.join("options")).ok()?;
    options
        .lines()
        .any(|it| it == FILE_OPTION)
        .then_some(options)
}

/// Remarks stand between `LOOP BEGIN at a.c (4, 3)` and `LOOP END`, and loops nest.
pub fn read(report: &str) -> Vec<Said<'_>> {
    let (mut open, mut said) = (Vec::new(), Vec::new());
    for line in report.lines().map(str::trim) {
        if let Some(rest) = line.strip_prefix("LOOP BEGIN") {
            open.push(place(rest));
        } else if line == "LOOP END" {
            open.pop();
        } else if let (Some(&Some((file, number))), true) =
            (open.last(), line.starts_with("remark #"))
        {
            said.extend(meaning(REMARKS, line).map(|remark| (file, number, remark)));
        }
    }
    said
}

fn place(text: &str) -> Option<(&str, u32)> {
    let text = text.split(" inlined into ").next()?;
    let (file, rest) = text.strip_prefix(" at ")?.rsplit_once('(')?;
    let number = rest.split_once(',')?.0.parse().ok()?;
    Some((file_name(file.trim_end()), number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remark_belongs_to_the_innermost_open_loop() {
        let report = "LOOP BEGIN at /x/a (1).c (3, 2)\n\
            LOOP BEGIN\n remark #15300: LOOP WAS VECTORIZED\n LOOP END\n\
            LOOP BEGIN at b.h (8, 1)\n remark #15344: vector dependence prevents it\n LOOP END\n\
            remark #15335: possible but seems inefficient\n LOOP END\n";
        let expected = [("b.h", 8, Remark::Dependence), ("a (1).c", 3, Remark::Cost)];
        assert_eq!(read(report), expected);
    }
}
