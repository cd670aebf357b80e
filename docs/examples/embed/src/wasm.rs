//! The example's WebAssembly exports, for `run.mjs`. The host fills three input buffers, and reads two back.

// A foreign interface: the host finds these functions by their names.
#![allow(unsafe_code)]

use std::cell::RefCell;

thread_local! {
    /// The body, the outfit and the clips; then the GLB, and the warnings and any error as text.
    static BUFFERS: RefCell<[Vec<u8>; 5]> = RefCell::default();
}

/// Gives a buffer a length.
#[unsafe(no_mangle)]
extern "C" fn resize(buffer: usize, length: usize) {
    BUFFERS.with_borrow_mut(|buffers| buffers[buffer].resize(length, 0));
}

/// Where a buffer is in the module's memory.
#[unsafe(no_mangle)]
extern "C" fn address(buffer: usize) -> *mut u8 {
    BUFFERS.with_borrow_mut(|buffers| buffers[buffer].as_mut_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn length(buffer: usize) -> usize {
    BUFFERS.with_borrow(|buffers| buffers[buffer].len())
}

/// Returns whether there is a GLB.
#[unsafe(no_mangle)]
extern "C" fn run() -> bool {
    BUFFERS.with_borrow_mut(|[body, outfit, clips, glb, messages]| {
        let mut warnings = Vec::new();
        let result = crate::dress_and_animate([body, outfit, clips], &mut warnings);
        let warnings = warnings.iter().map(|warning| format!("warning: {warning}\n"));
        let error = result.as_ref().err().map(|error| format!("error: {error}\n"));
        *messages = warnings.chain(error).collect::<String>().into_bytes();
        result.map(|bytes| *glb = bytes).is_ok()
    })
}
