//! A stored experiment of format version 1, which every later rsinst must read alike.
pub fn first_file() -> Vec<u8> {
    super::synthetic::hybrid_rank(1).bytes
}
