//! The checksums of images and snapshots.

use super::header::HEADER_SIZE;

fn mix(sum: u64, next: u64) -> u64 {
    (sum ^ next)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
}

/// The length of `bytes` is a multiple of 32.
pub fn checksum(seed: u64, bytes: &[u8]) -> u64 {
    let mut lanes = [1, 2, 3, 4].map(|lane| seed.wrapping_add(lane));
    for row in bytes.as_chunks::<8>().0.as_chunks::<4>().0 {
        for (lane, word) in lanes.iter_mut().zip(row) {
            *lane = mix(*lane, u64::from_le_bytes(*word));
        }
    }
    lanes.into_iter().fold(0, mix) | 1
}

pub fn of_image(image: &[u8]) -> u64 {
    let mut header = image[..160].to_vec();
    header[108..120].fill(0);
    checksum(checksum(0, &header), &image[HEADER_SIZE..])
}
