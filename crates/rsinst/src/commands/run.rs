//! `rsinst run`. Its flags are spelt as other tools spell them, so the launcher reads them itself.

use std::ffi::OsString;
use std::process::ExitCode;

/// Measure a program without rebuilding it
#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    override_usage = rsinst_launch::RUN_USAGE,
    after_help = rsinst_launch::run_options()
)]
pub struct Arguments {
    #[arg(hide = true, allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn run(_: Arguments) -> anyhow::Result<ExitCode> {
    // clap would drop a leading `--`.
    let words = Vec::from_iter(std::env::args_os().skip(2));
    let status = rsinst_launch::run(words.clone())?;
    if rsinst_launch::lists_events(&words) {
        super::features::describe(&mut std::io::stdout())?;
    }
    Ok(status)
}
