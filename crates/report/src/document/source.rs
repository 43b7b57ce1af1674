//! Reads the source files that a profile names.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use rsinst_model::Profile;

const LONGEST_LINE: usize = 240;
const LARGEST_FILE: u64 = 16 << 20;

/// A profile from elsewhere can name any file, and pages get passed around, so only files that are
/// named like sources are read.
const EXTENSIONS: &str = "c h i cc cp cpp cxx c++ hh hpp hxx h++ ii ipp tpp tcc txx inl inc cu cuh \
                          hip f for ftn fpp f77 f90 f95 f03 f08 f18 fh fi fypp py pyx";

/// A file's text and a caution about it, or the cause of failure.
pub fn read(profile: &Profile, file: &str) -> Result<(String, &'static str), String> {
    let started_in = profile.processes.first().map_or("", |p| &p.directory);
    let places = [Path::new(started_in).join(file), file.into()];
    let found = places.iter().find_map(|path| fs::canonicalize(path).ok());
    let path = found.ok_or("it was not found")?;
    let extension = path.extension().unwrap_or_default();
    let is_source = |known: &str| extension.eq_ignore_ascii_case(known);
    let metadata = fs::metadata(&path).map_err(|error| error.to_string())?;
    if !metadata.is_file() || !EXTENSIONS.split(' ').any(is_source) {
        return Err("it is not a C, C++, Fortran or Python source".into());
    }
    if metadata.len() > LARGEST_FILE {
        return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20));
    }
    let mut bytes = Vec::new();
    File::open(&path)
        .and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;

    let start = profile.start_time();
    let start = start.map(|start| UNIX_EPOCH + Duration::from_nanos(start.unsigned_abs()));
    let note = match (metadata.modified(), start) {
        (Ok(modified), Some(start)) if modified > start => {
            "This file has changed since the run, so the lines may have moved."
        }
        _ => "",
    };
    Ok((String::from_utf8_lossy(&bytes).into_owned(), note))
}

/// One line without its indentation, unless the file has changed since the run.
pub fn line(profile: &Profile, file: &str, number: u32) -> Option<String> {
    let (text, _) = read(profile, file).ok().filter(|read| read.1.is_empty())?;
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    let line = lines.nth((number as usize).checked_sub(1)?)?;
    Some(printable(
        &Vec::from_iter(line.split_whitespace()).join(" "),
    ))
}

pub fn printable(line: &str) -> String {
    let mut visible = line
        .trim_end()
        .chars()
        .filter(|&c| c == '\t' || !c.is_control());
    let mut text: String = visible.by_ref().take(LONGEST_LINE).collect();
    text.extend(visible.next().map(|_| '…'));
    text
}
