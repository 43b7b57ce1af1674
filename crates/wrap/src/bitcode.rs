//! Carries the list of loops in an object that is LLVM bitcode and comes from Fortran, which has no
//! way to write a section. LLVM's readers skip a top-level block that they do not know.

use rsinst_toolchain::link::BITCODE_MAGIC;

/// ENTER_SUBBLOCK for the block 114, in which an abbreviation's number has 7 bits.
const BLOCK_START: [u8; 4] = u32::to_le_bytes(1 | 114 << 2 | 7 << 10);
/// The bits and widths that define the abbreviation `[1, blob]`, and start a record with it.
const RECORD_START: [(u128, u32); 7] = [(2, 7), (2, 5), (1, 1), (1, 8), (0, 1), (5, 3), (4, 7)];
/// Where the blob's length stands in the block, as this many groups of 5 bits and one for "more".
const LENGTH_START: u32 = 32;
const LENGTH_GROUPS: u32 = 6;
const BLOB_START: usize = 12;

/// The file with a last block that holds `content`; `None` if it is not bitcode.
pub fn with_block(bitcode: &[u8], content: &[u8]) -> Option<Vec<u8>> {
    let fits = (1..1 << (5 * LENGTH_GROUPS)).contains(&content.len());
    let whole: usize = blocks(bitcode).map(|block| block.len()).sum();
    (fits && BITCODE_MAGIC.len() + whole == bitcode.len() && whole > 0).then_some(())?;
    let groups = (0..LENGTH_GROUPS).map(|group| {
        let more = u128::from(group + 1 < LENGTH_GROUPS) << 5;
        (content.len() as u128 >> (5 * group) & 31 | more, 6)
    });
    let fields = RECORD_START.into_iter().chain(groups);
    let head = fields
        .rev()
        .fold(0, |bits, (value, width)| bits << width | value);
    let mut body = [&head.to_le_bytes()[..BLOB_START], content].concat();
    // END_BLOCK is a word of zeros.
    body.resize(body.len().next_multiple_of(4) + 4, 0);
    let words = (body.len() as u32 / 4).to_le_bytes();
    Some([bitcode, &BLOCK_START, &words, &body].concat())
}

/// What `with_block` has added.
pub fn block_content(bitcode: &[u8]) -> Option<&[u8]> {
    let body = &blocks(bitcode).find(|block| block.starts_with(&BLOCK_START))?[8..];
    let head = u128::from_le_bytes(*body.first_chunk()?) >> LENGTH_START;
    let length: u128 = (0..LENGTH_GROUPS)
        .map(|group| (head >> (6 * group) & 31) << (5 * group))
        .sum();
    body[BLOB_START..].get(..length as usize)
}

/// The top-level blocks. Each has a word that starts it, and one for the number of words after that.
fn blocks(bitcode: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = bitcode.strip_prefix(BITCODE_MAGIC).unwrap_or_default();
    std::iter::from_fn(move || {
        let words = u32::from_le_bytes(*rest.get(4..)?.first_chunk()?);
        rest.split_off(..8 + 4 * words as usize)
    })
}
