//! Huge pages for large arrays alone. They make a large array faster to fill, but a short run would spend most of its
//! time on having them zeroed if every allocation asked for them.

use std::alloc::{GlobalAlloc, Layout};

const HUGE_PAGE: usize = 2 << 20;

/// Wraps an allocator that does not ask for huge pages itself.
pub struct HugePages<A>(pub A);

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= 4 * HUGE_PAGE && !block.is_null() {
        let skipped = block.align_offset(HUGE_PAGE);
        // SAFETY: the range is inside the block, and this advice changes no contents. It may be ignored.
        unsafe {
            libc::madvise(block.add(skipped).cast(), (size - skipped) / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE)
        };
    }
    block
}

// SAFETY: every call goes to the wrapped allocator unchanged, with the caller's promises.
unsafe impl<A: GlobalAlloc> GlobalAlloc for HugePages<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { self.0.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { self.0.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { self.0.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { self.0.dealloc(block, layout) }
    }
}
