//! Splits a process file into its images.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::image::{Image, Observer};
use super::layout::header::{HEADER_SIZE, Header};
use super::layout::records::is_begun_block;
use super::layout::{Fault, corrupt};

/// Decodes each image of a file. A damaged body costs its image; a damaged header also costs those
/// after it, which cannot be found. `buffer` is scratch space.
pub fn decode(path: &Path, observer: &Observer, buffer: &mut Vec<u8>) -> Vec<Result<Image, Fault>> {
    let mut images = Vec::new();
    let mut decode_all = || {
        let mut file = File::open(path)?;
        let mut offset = 0;
        while let Some(header) = read_image(&mut file, offset, buffer)? {
            let mut image = Image::decode(&header, buffer, observer);
            if let Ok(Image {
                trace: Some(trace), ..
            }) = &mut image
            {
                trace.locate(path, offset);
            }
            images.push(image.map_err(|fault| shifted(fault, offset)));
            offset += header.length;
        }
        match offset {
            0 if buffer.is_empty() => Err(Fault::Empty),
            0 => Err(Fault::Foreign),
            _ => Ok(()),
        }
    };
    if let Err(fault) = decode_all() {
        images.push(Err(fault));
    }
    images
}

/// Reads the image at `offset`, where the file stands, into `buffer`.
fn read_image(file: &mut File, offset: u64, buffer: &mut Vec<u8>) -> Result<Option<Header>, Fault> {
    buffer.clear();
    file.take(HEADER_SIZE as u64).read_to_end(buffer)?;
    if buffer.iter().all(|&byte| byte == 0) {
        return Ok(None);
    }
    let header = match Header::parse(buffer) {
        Ok(header) => header,
        // The process was growing past the length that its header had, or has done so since.
        Err(Fault::Foreign)
            if offset > 0 && (is_begun_block(buffer) || has_grown(file, offset)) =>
        {
            return Ok(None);
        }
        Err(fault) => return Err(shifted(fault, offset)),
    };
    // Asked after the header was read, because a running process grows the file before `length`.
    let found = file.metadata()?.len();
    let expected = offset + header.length;
    if found < expected {
        return Err(Fault::Truncated { found, expected });
    }
    let rest = header.length - HEADER_SIZE as u64;
    let reserved = buffer.try_reserve(rest as usize);
    reserved.map_err(io::Error::from)?;
    if (file.take(rest).read_to_end(buffer)? as u64) < rest {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    Ok(Some(header))
}

/// Whether the file's first image now reaches beyond `offset`.
fn has_grown(file: &File, offset: u64) -> bool {
    use std::os::unix::fs::FileExt;
    let mut bytes = [0; HEADER_SIZE];
    file.read_exact_at(&mut bytes, 0).is_ok()
        && Header::parse(&bytes).is_ok_and(|header| header.length > offset)
}

/// Turns a place in the image at `start` into a place in the file.
fn shifted(fault: Fault, start: u64) -> Fault {
    match fault {
        Fault::Corrupt { what, offset } => corrupt(what, start as usize + offset),
        Fault::Foreign if start > 0 => corrupt("no process header", start as usize),
        Fault::Truncated { found, expected } => Fault::Truncated {
            found: start + found,
            expected: start + expected,
        },
        other => other,
    }
}
