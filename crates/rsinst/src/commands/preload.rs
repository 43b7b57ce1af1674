//! `rsinst preload`. Its flags are spelt as other tools spell them, so the launcher reads them itself.

use std::ffi::OsString;
use std::process::ExitCode;

/// Prepare a value of LD_PRELOAD that measures a program, for a job script
#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    override_usage = rsinst_launch::PRELOAD_USAGE,
    after_help = rsinst_launch::preload_options()
)]
pub struct Arguments {
    #[arg(hide = true, allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn run(_: Arguments) -> anyhow::Result<ExitCode> {
    // clap would drop a leading `--`.
    rsinst_launch::preload(std::env::args_os().skip(2).collect())
}
