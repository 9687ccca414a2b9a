//! How much of the heap each thread holds, so that work inside this process can be kept to a limit too.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// An allocator that counts. Unless the binary makes it the global one, every thread holds nothing.
pub struct Metered<A>(pub A);

/// The bytes that this thread has allocated less those that it has freed. Only a difference of two means anything.
pub fn held_by_this_thread() -> isize {
    HELD.get()
}

/// Gives freed memory back to the system. glibc otherwise keeps it in each thread's arena, so that a server would grow
/// by a heavy run's size for every thread that has made one.
pub fn release_freed() {
    #[cfg(target_env = "gnu")]
    // SAFETY: takes a plain integer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[inline(always)]
fn count(bytes: isize) {
    HELD.with(|held| held.set(held.get().wrapping_add(bytes)));
}

// SAFETY: each call goes unchanged to the inner allocator. The counter has no destructor, and allocates nothing.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises pass on.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises pass on.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size as isize - layout.size() as isize);
        // SAFETY: the caller's promises pass on.
        unsafe { self.0.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promises pass on.
        unsafe { self.0.dealloc(pointer, layout) }
    }
}
