//! First words that are neither a command nor a compiler, and what was probably meant.

use std::ffi::OsString;
use std::path::Path;

use clap::Command;
use rsinst_toolchain::driver::DriverName;
use rsinst_toolchain::find_program;

/// What other tools call our commands.
const SYNONYMS: [(&str, &[&str]); 4] = [
    ("run", &["record", "profile", "measure", "exec", "trace"]),
    ("report", &["show", "view", "summary", "examine"]),
    ("diff", &["compare"]),
    ("--version", &["version"]),
];

/// The options of `rsinst run` that no compiler and no wrapper option resembles.
const RUN_OPTIONS: [&str; 5] = ["-e", "--event", "-t", "--trace", "-io"];

/// The mistake and the next step. `words` follow `rsinst`, and the first is none of its commands.
pub fn mistake(words: &[OsString], commands: &Command) -> Option<String> {
    let first = words.first()?.to_str()?;
    let line = || shell_words::join(words.iter().map(|word| word.to_string_lossy()));
    if RUN_OPTIONS.contains(&first) {
        return Some(format!(
            "{first} is an option of `rsinst run`. Type: rsinst run {}",
            line()
        ));
    }
    if first.starts_with('-')
        || DriverName::of(first.as_ref()).is_some()
        || find_program(first.as_ref()).is_some()
    {
        return None;
    }
    if first == "scorep" {
        return Some(
            "rsinst takes the place of `scorep`, and its options; leave that word out".into(),
        );
    }
    if Path::new(first).is_dir() && first.trim_end_matches('/').ends_with(".rsinst") {
        return Some(format!(
            "{first} is an experiment. To read it: rsinst report {}",
            line()
        ));
    }
    if find_program(format!("./{first}").as_ref()).is_some() {
        return Some(format!(
            "{first} is neither a command nor a compiler on PATH. To measure the program here: rsinst run ./{}",
            line()
        ));
    }
    if !first.contains('/') && Path::new(first).is_file() {
        return Some(format!(
            "{first} is not a compiler; name one before it, as in `rsinst gcc {first}`"
        ));
    }
    let meant = nearest_command(&first.to_lowercase(), commands)?;
    Some(format!(
        "`{first}` is neither a command nor a compiler on PATH. Did you mean `rsinst {meant}`?"
    ))
}

fn nearest_command<'a>(word: &str, commands: &'a Command) -> Option<&'a str> {
    if let Some((command, _)) = SYNONYMS.iter().find(|(_, others)| others.contains(&word)) {
        return Some(command);
    }
    let names = commands
        .get_subcommands()
        .map(Command::get_name)
        .chain(["help"]);
    let distances = names.map(|name| match word.len() >= 3 && name.starts_with(word) {
        true => (0, name),
        false => (strsim::damerau_levenshtein(word, name), name),
    });
    let (distance, name) = distances.min()?;
    (distance <= name.len() / 3).then_some(name)
}
