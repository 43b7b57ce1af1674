//! Finds the programs in the command line of `mpirun` and its kin, so that `rsinst run` can be put
//! before each. The launcher and its daemons then stay unmeasured, and remote ranks need no variable.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use rsinst_toolchain::find_program;

// For launchers that cannot be asked, options are listed without their dashes.
// One that is missing here, or that launchers disagree on,
// is taken to have a value unless a program follows it.
const TAKE_TWO_VALUES: &str = "mca gmca prtemca pmixmca omca gpmixmca genv env";
const TAKE_A_VALUE: &str = "n np x H host hosts hostfile machinefile f rankfile rf wd wdir path prefix \
    map-by rank-by bind-to membind launcher launcher-exec bootstrap bootstrap-exec launch-agent rmk \
    demux iface genvlist envlist stdin output-filename outfile-pattern errfile-pattern tune am \
    personality debugger preload-files topolib J job-name p partition A account qos L licenses reservation w \
    nodelist exclude C constraint o output error input D chdir mpi export cpu-bind mem-bind gpu-bind \
    m distribution hint comment prolog epilog task-prolog task-epilog";
const TAKE_NO_VALUE: &str = "allow-run-as-root oversubscribe use-hwthread-cpus tag-output \
    report-bindings display-map genvall genvnone envall envnone prepend-rank label unbuffered \
    overlap overcommit exact exclusive pty verbose quiet bcast";
const NAME_A_FOLDER: &str = "wd wdir D chdir path";
const HIDE_THE_PROGRAMS: &str = "app configfile multi-prog";

const CURE: &str = "Put `rsinst run` directly before the program instead";

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether the launcher's options make it copy the executable to the nodes, as srun's `--bcast` does.
pub fn copies_program(options: &[OsString]) -> bool {
    let is_bcast = |word: &OsString| word == "--bcast" || word.as_bytes().starts_with(b"--bcast=");
    options.iter().any(is_bcast) || is_srun(&options[0]) && env::var_os("SLURM_BCAST").is_some()
}

fn is_srun(launcher: &OsStr) -> bool {
    Path::new(launcher).ends_with("srun")
}

/// Asks srun whether an option needs the next word. Given no program, it starts nothing, and says
/// what it lacks. So abbreviations, joined letters and the options of a site's plug-ins are known too.
fn srun_takes_value(srun: &OsStr, option: &OsStr) -> Option<bool> {
    let mut command = Command::new(srun);
    let answer = command.arg(option).env("LC_ALL", "C").output().ok()?;
    let answer = String::from_utf8_lossy(&answer.stderr);
    let needs_value = answer.contains("requires an argument");
    (needs_value || answer.contains("No command given")).then_some(needs_value)
}

/// A program in a launcher's command line.
#[derive(Debug, PartialEq, Eq)]
pub struct Launched {
    /// The index of its word.
    pub position: usize,
    /// Its file, if this node has it.
    pub file: Option<PathBuf>,
}

/// The programs of a command line that starts with a launcher; colons part several.
pub fn programs(command: &[OsString]) -> Result<Vec<Launched>> {
    let mut programs = Vec::new();
    let mut start = 1;
    let mut folder = PathBuf::from(".");
    for part in command[1..].split(|word| word == ":") {
        let Some(index) = program_in(&command[0], part, &mut folder)? else {
            bail!(
                "found no program in the arguments of {}. {CURE}",
                command[0].display()
            );
        };
        programs.push(Launched {
            position: start + index,
            file: file_of(&part[index], &folder),
        });
        start += part.len() + 1;
    }
    Ok(programs)
}

fn program_in(launcher: &OsStr, words: &[OsString], folder: &mut PathBuf) -> Result<Option<usize>> {
    let mut index = 0;
    while let Some(word) = words.get(index) {
        if word == "--" {
            return Ok(Some(index + 1).filter(|&next| next < words.len()));
        }
        if !word.as_bytes().starts_with(b"-") {
            return Ok(Some(index));
        }
        let text = word.to_string_lossy();
        let (option, joined) = text
            .split_once('=')
            .map_or((&*text, None), |(o, v)| (o, Some(v)));
        let name = option.trim_start_matches('-');
        ensure!(
            !has(HIDE_THE_PROGRAMS, name),
            "with {option}, the programs are named in a file. {CURE}"
        );
        let next = words.get(index + 1).map_or(OsStr::new(""), |next| next);
        if has(NAME_A_FOLDER, name) {
            *folder = joined.map_or(next, OsStr::new).into();
        }
        let asked = || is_srun(launcher).then(|| srun_takes_value(launcher, word))?;
        index += 1 + match joined {
            Some(_) => 0,
            None => asked().map_or_else(|| values_of(name, next, folder), usize::from),
        };
    }
    Ok(None)
}

/// How many words after an option are its values.
fn values_of(option: &str, next: &OsStr, folder: &Path) -> usize {
    if has(TAKE_TWO_VALUES, option) {
        // Hydra also takes NAME=VALUE.
        return if next.as_bytes().contains(&b'=') {
            1
        } else {
            2
        };
    }
    let is_value = || !next.as_bytes().starts_with(b"-") && file_of(next, folder).is_none();
    usize::from(has(TAKE_A_VALUE, option) || (!has(TAKE_NO_VALUE, option) && is_value()))
}

/// Launchers search the working folder as well as `PATH`.
fn file_of(program: &OsStr, folder: &Path) -> Option<PathBuf> {
    let on_path = find_program(program).filter(|_| !program.as_bytes().contains(&b'/'));
    on_path.or_else(|| find_program(folder.join(program).as_os_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(line: &str) -> Result<String> {
        let words = Vec::from_iter(line.split(' ').map(OsString::from));
        let names = programs(&words)?
            .into_iter()
            .map(|p| p.position.to_string());
        Ok(Vec::from_iter(names).join(" "))
    }

    #[test]
    fn the_program_is_told_from_the_values_of_options() {
        for (line, positions) in [
            ("mpirun ./missing -n 2", "1"),
            ("mpirun -np 2 --mca plm sh --map-by sort sh -c x", "8"),
            ("mpirun --oversubscribe ./missing sh", "2"),
            ("mpiexec -genv A sh -env B=1 -l sh", "7"),
            ("mpiexec -n 1 sh a : -n 2 ls b", "3 8"),
            (
                "srun -N2 --ntasks=4 -J test -t 10:00 --unheard-of 7 sh",
                "9",
            ),
            ("srun --unheard-of sh ls", "2"),
            ("mpirun -n 2 -- -odd", "4"),
        ] {
            assert_eq!(found(line).unwrap(), positions, "{line}");
        }
    }

    #[test]
    fn a_line_without_its_programs_is_refused() {
        for line in [
            "mpirun -n 2",
            "mpirun --app file",
            "srun --multi-prog file",
            "mpirun sh :",
        ] {
            assert!(
                found(line).unwrap_err().to_string().contains(CURE),
                "{line}"
            );
        }
    }
}
