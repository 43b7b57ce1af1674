//! `rsinst completions`.

use std::process::ExitCode;

use clap::CommandFactory;

use super::output::print;

/// Print the script with which a shell completes rsinst's commands and options
///
/// For bash: rsinst completions bash > ~/.local/share/bash-completion/completions/rsinst
#[derive(clap::Args)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    // The generator panics if it cannot write, so it does not get the pipe itself.
    let mut script = Vec::new();
    let mut command = crate::CommandLine::command();
    clap_complete::generate(arguments.shell, &mut command, "rsinst", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
