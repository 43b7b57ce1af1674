//! Memory that many threads write and read, each in a stretch of its own.

use std::ptr::{self, NonNull};

const HUGE_PAGE: usize = 2 << 20;

/// It costs nothing until it is written.
pub struct Memory {
    start: NonNull<u8>,
    length: usize,
}

// SAFETY: it owns its mapping, and the callers of `write` and `read` keep threads apart.
unsafe impl Sync for Memory {}

impl Memory {
    /// `None` if the system grants none, as under a limit on the address space.
    pub fn new(length: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping at an address of the system's choice touches nothing else.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, access, flags, -1, 0) };
        let start = NonNull::new(start).filter(|_| start != libc::MAP_FAILED)?;
        // SAFETY: it is that mapping. Small pages would cost as much as the analysis itself.
        unsafe { libc::madvise(start.as_ptr(), length, libc::MADV_HUGEPAGE) };
        Some(Self {
            start: start.cast(),
            length,
        })
    }

    pub fn length(&self) -> usize {
        self.length
    }

    fn at(&self, offset: usize, length: usize) -> *mut u8 {
        assert!(offset + length <= self.length);
        self.start.as_ptr().wrapping_add(offset)
    }

    /// Call it when the used part has grown. Threads that come to a new page together would each
    /// wait while the system clears one, so the first to reach a page asks for the next.
    pub fn prepare(&self, before: usize, after: usize) {
        let start = self.start.addr().get();
        let next = |used: usize| (start + used + 1).next_multiple_of(HUGE_PAGE) - start;
        if next(before) < next(after) && next(after) < self.length {
            let page = self.at(next(after), 1).cast();
            // SAFETY: the page lies in the mapping, and its bytes stay as they are.
            unsafe { libc::madvise(page, 1, libc::MADV_POPULATE_WRITE) };
        }
    }

    /// # Safety
    /// No other thread may use the stretch meanwhile.
    pub unsafe fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the stretch lies in the mapping, and no reference to it exists.
        unsafe {
            (self.at(offset, bytes.len())).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        }
    }

    /// # Safety
    /// Nobody may write the stretch while the result lives.
    pub unsafe fn read(&self, offset: usize, length: usize) -> &[u8] {
        // SAFETY: the stretch lies in the mapping, which starts as zeros.
        unsafe { std::slice::from_raw_parts(self.at(offset, length), length) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the mapping is its own.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.length) };
    }
}
