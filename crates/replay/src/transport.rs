//! How the ranks of one analysis exchange data.

use std::io;

pub trait Transport {
    fn rank(&self) -> usize;

    fn size(&self) -> usize;

    /// Gives each rank its parcel, and returns what each has for this one. All ranks call it.
    fn exchange(&mut self, parcels: Vec<Vec<u8>>) -> io::Result<Vec<Vec<u8>>>;

    /// The first rank gets the bytes of each; the others get none.
    fn gather(&mut self, bytes: Vec<u8>) -> io::Result<Vec<Vec<u8>>> {
        let mut parcels = vec![Vec::new(); self.size()];
        parcels[0] = bytes;
        self.exchange(parcels)
    }
}

/// For an analysis in one process.
pub struct Alone;

impl Transport for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn exchange(&mut self, parcels: Vec<Vec<u8>>) -> io::Result<Vec<Vec<u8>>> {
        Ok(parcels)
    }
}
