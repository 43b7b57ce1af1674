//! Asks a compiler's driver what it adds to a link.

use std::ffi::OsString;
use std::{env, fs};

use super::line::Line;
use crate::cache::Cache;
use crate::error::Error;
use crate::programs::Toolchain;

/// The flags by which the drivers of MPICH and Intel MPI choose other libraries.
const CHOOSING_FLAGS: &str =
    "-mpi-abi -mpi_abi -ilp64 -no_ilp64 -i8 -fdefault-integer-8 -static_mpi -static-mpi";

/// A link's driver, with those of the link's flags that choose the MPI's libraries.
pub fn as_chosen(driver: &Toolchain, arguments: &[OsString]) -> Toolchain {
    let mut driver = driver.clone();
    for (at, word) in arguments.iter().enumerate() {
        if CHOOSING_FLAGS.split(' ').any(|flag| word == flag) {
            driver.flags.push(word.clone());
        } else if word == "-integer-size" {
            driver
                .flags
                .extend(arguments.iter().skip(at).take(2).cloned());
        }
    }
    driver
}

/// The arguments that the driver adds to a link. An MPI wrapper answers `-show`; any driver passes
/// `-###` on to a compiler that prints the linker's command, with the default folders.
pub fn driver_line(driver: &Toolchain, cache: &Cache) -> Result<Line, Error> {
    let variables = ["LIBRARY_PATH", "OMPI_LDFLAGS", "OMPI_LIBS", "OMPI_CPPFLAGS"];
    let key = (driver.fingerprint(), variables.map(env::var_os));
    let folder = cache.entry("driver", &key, |folder| {
        let mut text = Vec::new();
        for question in [&["-show"][..], &["-###", "/dev/null"]] {
            let answer = driver.command().args(question).current_dir(folder).output();
            // A driver that a signal has ended must not be remembered as one that adds nothing.
            if let Some(answer) = answer.as_ref().ok().filter(|a| a.status.code().is_none()) {
                return Err(Error::Tool {
                    program: driver.compiler.clone().into(),
                    message: answer.status.to_string(),
                });
            }
            if let Some(answer) = answer.ok().filter(|answer| answer.status.success()) {
                text.extend([answer.stdout, answer.stderr, b"\n".into()].concat());
            }
        }
        fs::write(folder.join("answers"), text).map_err(Error::at(folder))
    })?;
    let text = fs::read(folder.join("answers")).map_err(Error::at(&folder))?;
    let words: Vec<OsString> = String::from_utf8_lossy(&text)
        .lines()
        .filter(|line| line.contains("-l") && !line.starts_with("Configured with"))
        .flat_map(|line| shell_words::split(line).unwrap_or_default())
        .map(OsString::from)
        .collect();
    Ok(Line::parse(&words))
}
