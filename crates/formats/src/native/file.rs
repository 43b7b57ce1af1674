//! Splits the files of a process or a node into their images.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::folder::ProfileFile;
use super::image::{Image, Observer};
use super::layout::header::{HEADER_SIZE, Header, Origin};
use super::layout::records::is_begun_block;
use super::layout::{Fault, checksum, corrupt};
use super::snapshot;

/// An image or what is wrong with it, and the file in which that lies.
pub type Decoded = (PathBuf, Result<Image, Fault>);

/// Decodes each image of a file and of its snapshot. `buffer` is scratch space.
pub fn decode(file: &ProfileFile, observer: &Observer, buffer: &mut Vec<u8>) -> Vec<Decoded> {
    let mut decoder = Decoder {
        observer,
        buffer,
        decoded: Vec::new(),
    };
    let mut length = u64::MAX;
    if let Some(path) = &file.snapshot {
        match snapshot::read(path) {
            Ok(Some(snapshot)) => {
                length = snapshot.profile_length;
                let origin = Origin::Snapshot {
                    goes_on: file.goes_on,
                };
                decoder.split(path, origin, &snapshot.images[..], None);
            }
            Ok(None) => {}
            Err(fault) => decoder.decoded.push((path.clone(), Err(fault))),
        }
        // A node's profile file is made only when one of its processes has ended.
        if length == 0 || !file.path.exists() {
            return decoder.decoded;
        }
    }
    match File::open(&file.path) {
        Ok(opened) => decoder.split(
            &file.path,
            Origin::File,
            (&opened).take(length),
            Some(&opened),
        ),
        Err(cause) => decoder.decoded.push((file.path.clone(), Err(cause.into()))),
    }
    decoder.decoded
}

struct Decoder<'a> {
    observer: &'a Observer,
    buffer: &'a mut Vec<u8>,
    decoded: Vec<Decoded>,
}

impl Decoder<'_> {
    /// A damaged body costs its image; a damaged header also costs those after it, which cannot be
    /// found. `file` is what `bytes` reads, unless that is a snapshot.
    fn split(&mut self, path: &Path, origin: Origin, mut bytes: impl Read, file: Option<&File>) {
        let mut offset = 0;
        let last = loop {
            match read_image(&mut bytes, file, offset, self.buffer) {
                Ok(Some(header)) => {
                    let length = header.length;
                    let image = self.decode(path, offset, &Header { origin, ..header });
                    self.decoded.push((path.into(), image));
                    offset += length;
                }
                Ok(None) if offset > 0 || file.is_none() => return,
                Ok(None) if self.buffer.is_empty() => break Fault::Empty,
                Ok(None) => break Fault::Foreign,
                Err(fault) => break fault,
            }
        };
        self.decoded.push((path.into(), Err(last)));
    }

    fn decode(&self, path: &Path, offset: u64, header: &Header) -> Result<Image, Fault> {
        if header.checksum != 0 && header.checksum != checksum::of_image(self.buffer) {
            return Err(Fault::Changed(offset));
        }
        let image = Image::decode(header, self.buffer, self.observer);
        let mut image = image.map_err(|fault| shifted(fault, offset))?;
        if let Some(trace) = &mut image.trace {
            trace.locate(path, offset);
        }
        Ok(image)
    }
}

/// Reads the image at `offset`, where `bytes` stands, into `buffer`.
fn read_image(
    bytes: &mut impl Read,
    file: Option<&File>,
    offset: u64,
    buffer: &mut Vec<u8>,
) -> Result<Option<Header>, Fault> {
    // A keeper leaves no unused space after the images that it brings.
    let may_have_spare =
        offset == 0 || !Header::parse(buffer).is_ok_and(|it| it.last_parcel.is_some());
    buffer.clear();
    bytes.take(HEADER_SIZE as u64).read_to_end(buffer)?;
    if buffer.is_empty() || may_have_spare && buffer.iter().all(|&byte| byte == 0) {
        return Ok(None);
    }
    let is_growing = || is_begun_block(buffer) || file.is_some_and(|file| has_grown(file, offset));
    let header = match Header::parse(buffer) {
        Ok(header) => header,
        // The process was growing past the length that its header had, or has done so since.
        Err(Fault::Foreign) if offset > 0 && may_have_spare && is_growing() => return Ok(None),
        Err(fault) => return Err(shifted(fault, offset)),
    };
    let rest = header.length - HEADER_SIZE as u64;
    if let Some(file) = file {
        // Asked after the header was read, because a running process grows the file before `length`.
        let (found, expected) = (file.metadata()?.len(), offset + header.length);
        if found < expected {
            return Err(Fault::Truncated { found, expected });
        }
        buffer.try_reserve(rest as usize).map_err(io::Error::from)?;
    }
    if (bytes.take(rest).read_to_end(buffer)? as u64) < rest {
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
