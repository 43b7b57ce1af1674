//! `rsinst man`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use super::output::print;

/// Print the manual page, or write the pages of all commands into a folder
///
/// To read it at once: rsinst man | man -l -
#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the pages, such as ~/.local/share/man/man1
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let command = crate::CommandLine::command();
    match arguments.folder {
        Some(folder) => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder))
            .with_context(|| format!("cannot write the pages into {}", folder.display()))?,
        None => print(|out| clap_mangen::Man::new(command).render(out))?,
    }
    Ok(ExitCode::SUCCESS)
}
