//! What `rsinst --help` says besides the commands, and what only `--help-all` shows.

use clap::{Arg, ArgAction, Command};

/// The heading of the flags that only Scalasca's users need.
pub const SQUARE: &str = "The flags of Scalasca's square";

pub const ALL: &str = "--help-all";

pub const INTRODUCTION: &str = "\
Shows where a parallel C, C++ or Fortran program spends its time.

  rsinst mpicc -O2 app.c   Build with rsinst before the compiler,
  mpirun -n 4 ./a.out      run as always,
  rsinst report            and read where the time went.

  rsinst run ./app         Or measure without rebuilding.
  rsinst demo              See it on an example.";

const VARIABLES: &str = "\
Variables (set them when the program runs; the manual has more):
  RSINST_TRACE=1     Record a trace too, so that the report says who waited for whom
  RSINST_OUT=DIR     Where the measurement goes [default: PROGRAM.rsinst]
  RSINST_LABEL=TEXT  A name for the run
  RSINST_ENABLE=0    Measure nothing";

pub fn ending() -> String {
    format!("{VARIABLES}\n\n{}", rsinst_wrap::OPTIONS_HELP)
}

/// The command line whose help leaves out other tools' flags, unless `shows_all`.
pub fn abridged(command: Command, shows_all: bool) -> Command {
    let all = Arg::new("help-all")
        .long("help-all")
        .action(ArgAction::Help)
        .help_heading(None)
        .help("Print help, with the flags of Scalasca's square");
    command.mut_subcommand("report", |report| {
        let is_hidden = |flag: &Arg| !shows_all && flag.get_help_heading() == Some(SQUARE);
        let hide = |flag: Arg| {
            if is_hidden(&flag) {
                flag.hide(true)
            } else {
                flag
            }
        };
        report.mut_args(hide).arg(all)
    })
}
