//! Keeps errors and panics on this side of the interface.

use std::cell::RefCell;
use std::error::Error;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why the last call that failed on this thread did so. The text lasts until another fails.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a call. If that fails or panics, the cause is kept and the result is null, false or 0.
pub(crate) fn guarded<T: Default>(body: impl FnOnce() -> Result<T>) -> T {
    let message = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => return value,
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            format!("the call could not be completed: {}", text.unwrap_or("no cause is known"))
        }
    };
    // This fails only while the thread is ending, when nobody is left to ask.
    let _ = LAST_ERROR.try_with(|last| last.replace(CString::new(message.replace('\0', " ")).unwrap_or_default()));
    T::default()
}

/// [`guarded`], for a call that only succeeds or fails.
pub(crate) fn succeeds(body: impl FnOnce() -> Result<()>) -> bool {
    guarded(|| body().map(|()| true))
}

/// [`guarded`], for a call that fills in a struct.
pub(crate) fn fills<T>(out: Option<&mut T>, body: impl FnOnce() -> Result<T>) -> bool {
    succeeds(|| {
        *non_null(out)? = body()?;
        Ok(())
    })
}

/// [`guarded`], for a call that makes a handle.
pub(crate) fn makes<T>(body: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
    guarded(|| Ok(Some(Box::new(body()?))))
}

pub(crate) fn non_null<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| "an argument is null".into())
}

pub(crate) fn item<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| format!("there is no {kind} {index}: there are {}", items.len()).into())
}

/// # Safety
/// `first` is null, or points to `count` values that stay unchanged for `'a`.
pub(crate) unsafe fn slice<'a, T>(first: *const T, count: usize) -> Result<&'a [T]> {
    match (count, first.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => non_null(None),
        // SAFETY: the caller vouches for it.
        (_, false) => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// # Safety
/// `text` is null, or ends with a zero and stays unchanged for `'a`.
pub(crate) unsafe fn name<'a>(text: *const c_char) -> Result<&'a str> {
    // SAFETY: the caller vouches for it.
    Ok(non_null((!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }))?.to_str()?)
}

/// Writes some values to the caller's array. `kind` names them, in the plural.
///
/// # Safety
/// `out` is null, or has room for `capacity` values.
pub(crate) unsafe fn write_all<T>(
    values: impl ExactSizeIterator<Item = T>,
    out: *mut T,
    capacity: usize,
    kind: &str,
) -> Result<()> {
    if capacity < values.len() {
        return Err(format!("there is room for {capacity} of the {} {kind}", values.len()).into());
    }
    non_null((values.len() == 0 || !out.is_null()).then_some(()))?;
    for (index, value) in values.enumerate() {
        // SAFETY: the index is within the capacity.
        unsafe { out.add(index).write(value) };
    }
    Ok(())
}

/// The values behind an array of handles.
///
/// # Safety
/// As for [`slice`].
pub(crate) unsafe fn handles<'a, T>(first: *const *const T, count: usize) -> Result<&'a [&'a T]> {
    // SAFETY: the caller vouches for it.
    let pointers = unsafe { slice(first, count) }?;
    non_null(pointers.iter().all(|pointer| !pointer.is_null()).then_some(()))?;
    // SAFETY: the same, and a pointer that is not null is laid out as a reference is.
    unsafe { slice(first.cast(), count) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        assert!(!succeeds(|| panic!("out of {}", String::from("range"))));
        assert!(LAST_ERROR.with_borrow(|message| message.to_string_lossy().ends_with("out of range")));
    }
}
