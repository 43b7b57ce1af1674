//! `rsinst demo`: from a first report to a faster program, on a built-in example.
//!
//! The example has one thread, so that what it shows holds on any machine, however small or busy.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::example::{EXAMPLES, command_in, output_of, write_source};

/// Build and run a slow example, show the report, cure what it finds, and compare the runs
#[derive(clap::Args)]
pub struct Arguments {
    /// A new folder in which to keep the source, the program and the experiment
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,

    /// Only write the tutorial's files into DIR
    #[arg(long, requires = "folder")]
    files: bool,
}

const SOURCE: &str = "plume.c";
const PLUME: &str = include_str!("../../../../examples/plume.c");
const SCALING: &str = include_str!("../../../../examples/scaling.py");

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let temporary;
    let folder = match &arguments.folder {
        Some(folder) => empty_folder(folder)?,
        None => {
            temporary =
                tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
            temporary.path()
        }
    };
    let mut out = io::stdout();
    write_source(&folder.join(SOURCE), PLUME)?;
    if arguments.files {
        write_source(&folder.join("scaling.py"), SCALING)?;
        writeln!(
            out,
            "wrote {SOURCE} and scaling.py into {}",
            folder.display()
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    measure(folder)?;
    rsinst(folder, &["report"])?;

    let (line, cured) = with_loops_swapped();
    writeln!(
        out,
        "\nThe cure is to swap the loops at lines {line} and {}:\n",
        line + 1
    )?;
    for text in cured.lines().skip(line - 1).take(3) {
        writeln!(out, "{text}")?;
    }
    writeln!(out)?;
    write_source(&folder.join(SOURCE), &cured)?;
    measure(folder)?;
    rsinst(folder, &["diff"])?;
    writeln!(
        out,
        "\nFor your own program, put `rsinst` before its compiler. The tutorial takes this one on to MPI."
    )?;
    Ok(ExitCode::SUCCESS)
}

fn empty_folder(folder: &Path) -> anyhow::Result<&Path> {
    let mut entries = fs::create_dir_all(folder)
        .and_then(|()| fs::read_dir(folder))
        .with_context(|| format!("cannot make {}", folder.display()))?;
    ensure!(
        entries.next().is_none(),
        "{} is not empty; name a new folder",
        folder.display()
    );
    Ok(folder)
}

/// The line of the first loop, and the source in which it has changed places with the one inside it.
fn with_loops_swapped() -> (usize, String) {
    let mut lines = Vec::from_iter(PLUME.lines().map(String::from));
    let outer = lines.iter().position(|line| line.contains("for ("));
    let outer = outer.expect("the example has loops");
    lines.swap(outer, outer + 1);
    lines[outer].drain(..4);
    lines[outer + 1].insert_str(0, "    ");
    (outer + 1, lines.join("\n") + "\n")
}

fn measure(folder: &Path) -> anyhow::Result<()> {
    let compiler = EXAMPLES[0].compiler();
    let compiler =
        compiler.context("the demo needs a C compiler: load a module, or install gcc or clang")?;
    rsinst(folder, &[compiler, "-O2", "-o", "plume", SOURCE])?;
    let mut out = io::stdout();
    writeln!(out, "$ ./plume")?;
    let program = std::path::absolute(folder.join("plume"))?;
    Ok(write!(out, "{}", output_of(program, &[], folder)?)?)
}

/// Shows a command, and lets it print as it would for the user.
fn rsinst(folder: &Path, arguments: &[&str]) -> anyhow::Result<()> {
    let line = format!("rsinst {}", arguments.join(" "));
    writeln!(io::stdout(), "$ {line}")?;
    let mut command = command_in(folder, &std::env::current_exe()?);
    let status = command
        .args(arguments)
        .status()
        .context("cannot start rsinst")?;
    ensure!(
        status.success(),
        "`{line}` failed; `rsinst doctor` says what works on this machine"
    );
    Ok(())
}
