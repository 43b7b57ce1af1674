//! Hints that make the memory for a large report cheap: huge pages, and prefetching.
//!
//! Taking it from the kernel in pages of 4 KiB would cost more than all the rest of loading.

/// Below this many bytes the pages cost too little to matter.
const LARGE: usize = 16 << 20;
/// A huge page takes memory as a whole, so at least this share of the room should be used.
const LEAST_USE: f64 = 0.3;

/// Gives each list room for `most` entries, of which it is `expected` to use so many.
pub fn reserve<'a, T: 'a>(
    lists: impl ExactSizeIterator<Item = &'a mut Vec<T>>,
    most: usize,
    expected: f64,
) {
    let bytes = lists.len() * most * size_of::<T>();
    let is_worthwhile = bytes >= LARGE && expected >= LEAST_USE * most as f64;
    let mut heap = is_worthwhile.then(|| heap::Growth::by(bytes));
    for list in lists {
        list.reserve_exact(most);
        if let Some(heap) = &mut heap {
            heap.advise();
        }
    }
}

/// Starts to fetch the room for a list's next entries. The processor would find out too late by
/// itself, since each list gets only a few at a time.
#[inline]
pub fn prefetch_room<T>(list: &mut Vec<T>, entries: usize) {
    const CACHE_LINE: usize = 64;
    const MOST_BYTES: usize = 2048;
    let room = list.spare_capacity_mut();
    let bytes = (entries.min(room.len()) * size_of::<T>()).min(MOST_BYTES);
    for offset in (0..bytes).step_by(CACHE_LINE) {
        prefetch(room.as_ptr().wrapping_byte_add(offset));
    }
}

/// Starts to fetch a line of the cache, on processors for which stable Rust can say so.
#[inline]
fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(_address.cast(), _MM_HINT_T0);
    }
}

#[cfg(target_env = "gnu")]
mod heap {
    use std::ops::Range;

    use libc::{
        M_MMAP_THRESHOLD, M_TOP_PAD, M_TRIM_THRESHOLD, MADV_HUGEPAGE, MADV_POPULATE_WRITE, c_int,
    };
    use rayon::prelude::*;

    const LONGEST_STEP: usize = 256 << 20;
    const USUAL_STEP: usize = 128 << 10;
    /// Where glibc's own adjustment of its thresholds would end; setting the step turns that off.
    const LARGEST_IN_HEAP: usize = 32 << 20;
    /// The usual size, which is a multiple of every size of small page.
    const HUGE_PAGE: usize = 2 << 20;

    /// While it lives, `malloc` extends its heap in long steps. The advice must come before a page
    /// is touched, and `malloc` touches one for each block, so it cannot be given list by list.
    pub struct Growth {
        advised_until: usize,
        /// The bytes that are yet to be added.
        missing: usize,
    }

    impl Growth {
        pub fn by(bytes: usize) -> Self {
            set(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
            set(M_TRIM_THRESHOLD, 2 * LARGEST_IN_HEAP);
            set(M_TOP_PAD, bytes.min(LONGEST_STEP));
            Self {
                advised_until: end(),
                missing: bytes,
            }
        }

        /// Asks for huge pages in what the heap has gained, and lets all threads have them cleared,
        /// which `malloc` would do on one. A refusal costs only time.
        pub fn advise(&mut self) {
            let (start, end) = (self.advised_until.next_multiple_of(HUGE_PAGE), end());
            if start < end {
                advise(start..end, MADV_HUGEPAGE);
                let pages = (start..end).into_par_iter().step_by(HUGE_PAGE);
                pages.for_each(|page| advise(page..end.min(page + HUGE_PAGE), MADV_POPULATE_WRITE));
                self.missing = self.missing.saturating_sub(end - self.advised_until);
                set(M_TOP_PAD, self.missing.clamp(USUAL_STEP, LONGEST_STEP));
            }
            self.advised_until = end;
        }
    }

    impl Drop for Growth {
        fn drop(&mut self) {
            set(M_TOP_PAD, USUAL_STEP);
        }
    }

    fn set(parameter: c_int, bytes: usize) {
        // SAFETY: these parameters only tune the allocator, which sets them under its lock.
        unsafe { libc::mallopt(parameter, bytes as c_int) };
    }

    fn advise(bytes: Range<usize>, advice: c_int) {
        // SAFETY: the advice given here changes neither the content of memory nor its protection.
        unsafe { libc::madvise(bytes.start as *mut _, bytes.len(), advice) };
    }

    fn end() -> usize {
        // SAFETY: without an increment, this only reads where the heap ends.
        unsafe { libc::sbrk(0) as usize }
    }
}

#[cfg(not(target_env = "gnu"))]
mod heap {
    /// Other allocators cannot be told how to grow.
    pub struct Growth;

    impl Growth {
        pub fn by(_bytes: usize) -> Self {
            Self
        }

        pub fn advise(&mut self) {}
    }
}
