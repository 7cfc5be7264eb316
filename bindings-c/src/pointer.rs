//! All handling of pointers.
//!
//! The wrappers here are plain pointers to C. One that C passes in is trusted to be NULL or valid
//! for the call, as the header demands; one that we make points into the arena of an [`Owned`].

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use bumpalo::Bump;
use raft_roster::{Error, Result};

/// UTF-8 text. Text from the library is followed by a NUL, and may also hold one.
/// Absent text has NULL as its `data`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roster_str {
    data: *const c_char,
    len: usize,
}

/// Bytes. `data` may be NULL if there are none.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roster_bytes {
    data: *const u8,
    len: usize,
}

/// An array. `items` may be NULL if there are none.
#[repr(C)]
pub struct List<T> {
    items: *const T,
    len: usize,
}

/// `const T *`.
#[repr(transparent)]
pub struct Ref<T>(*const T);

/// `T *`, for a handle that the call changes. Handles lock themselves, so it too is read as shared.
#[repr(transparent)]
pub struct Mut<T>(*mut T);

/// `T *`, for a result. It may point to uninitialised memory.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// `T *` that C must pass to `roster_free`.
#[repr(transparent)]
pub struct Owned<T>(*mut T);

/// Holds all that an owned value points to.
#[derive(Default)]
pub struct Arena(Bump);

/// What comes just before every owned value, whatever its type.
#[repr(C, align(16))]
struct Prefix {
    free: unsafe fn(*mut Prefix),
    arena: Arena,
}

#[repr(C)]
struct Allocation<T> {
    prefix: Prefix,
    value: T,
}

/// The release of the library that is loaded, such as "1.2.3". It is not yours to free.
#[unsafe(no_mangle)]
pub extern "C" fn roster_library_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Frees anything that the library gave you, and all that it points to. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roster_free(owned: *mut c_void) {
    if !owned.is_null() {
        // SAFETY: it came from `Owned::new`, which put a prefix before it.
        unsafe {
            let prefix = owned.cast::<Prefix>().sub(1);
            ((*prefix).free)(prefix);
        }
    }
}

impl<T> Out<T> {
    /// Gives what writes the result, so that a NULL is refused before any work is done.
    pub fn writer(self) -> Result<impl FnOnce(T)> {
        if self.0.is_null() {
            return Err(null("the pointer for a result"));
        }
        // SAFETY: not NULL, so valid for a write.
        Ok(move |value| unsafe { self.0.write(value) })
    }
}

impl<T> Owned<T> {
    /// No value.
    pub const NULL: Self = Self(ptr::null_mut());

    /// A handle.
    pub fn handle(value: T) -> Self {
        Self::new(|_| value)
    }

    /// The value, which is then never freed.
    #[cfg(test)]
    pub fn leak(self) -> Ref<T> {
        Ref(self.0)
    }

    /// A value that points into the arena.
    pub fn new(build: impl FnOnce(&Arena) -> T) -> Self {
        const { assert!(std::mem::offset_of!(Allocation<T>, value) == size_of::<Prefix>()) };
        let arena = Arena::default();
        let value = build(&arena);
        // SAFETY: `roster_free` passes the start of the allocation below.
        let free = |prefix: *mut Prefix| drop(unsafe { Box::from_raw(prefix.cast::<Allocation<T>>()) });
        let allocation = Box::into_raw(Box::new(Allocation { prefix: Prefix { free, arena }, value }));
        // SAFETY: just allocated. No reference is made, so the pointer may still reach the prefix.
        Self(unsafe { &raw mut (*allocation).value })
    }
}

impl Arena {
    /// A copy of text.
    pub fn text(&self, text: &str) -> roster_str {
        let copy = self.0.alloc_slice_fill_copy(text.len() + 1, 0);
        copy[..text.len()].copy_from_slice(text.as_bytes());
        roster_str { data: copy.as_ptr().cast(), len: text.len() }
    }

    /// A copy of bytes.
    pub fn bytes(&self, bytes: &[u8]) -> roster_bytes {
        roster_bytes { data: self.0.alloc_slice_copy(bytes).as_ptr(), len: bytes.len() }
    }

    /// An array of these items.
    pub fn list<T>(&self, items: impl ExactSizeIterator<Item = T>) -> List<T> {
        let items = self.0.alloc_slice_fill_iter(items);
        List { items: if items.is_empty() { ptr::null() } else { items.as_ptr() }, len: items.len() }
    }

    /// A pointer to this value.
    pub fn keep<T>(&self, value: T) -> Ref<T> {
        Ref::to(self.0.alloc(value))
    }
}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<T> {}

impl<T> Ref<T> {
    /// Points nowhere.
    pub const NULL: Self = Self(ptr::null());

    /// Lends a value to C.
    pub fn to(value: &T) -> Self {
        Self(value)
    }

    /// Whether it points nowhere.
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// The value, unless the pointer is NULL.
    pub fn optional(&self) -> Option<&T> {
        // SAFETY: NULL or valid.
        unsafe { self.0.as_ref() }
    }

    /// The value.
    pub fn get(&self, what: &str) -> Result<&T> {
        self.optional().ok_or_else(|| null(what))
    }
}

impl<T> Mut<T> {
    /// Lends a handle to C.
    pub fn to(handle: &T) -> Self {
        Self(ptr::from_ref(handle).cast_mut())
    }

    /// The handle.
    pub fn get(&self, what: &str) -> Result<&T> {
        // SAFETY: NULL or valid.
        unsafe { self.0.as_ref() }.ok_or_else(|| null(what))
    }
}

impl<T> List<T> {
    /// No items.
    pub const EMPTY: Self = Self { items: ptr::null(), len: 0 };

    /// The items.
    pub fn get(&self, what: &str) -> Result<&[T]> {
        // SAFETY: NULL or valid for `len` items.
        unsafe { array(self.items, self.len, what) }
    }
}

impl roster_bytes {
    /// The bytes.
    pub fn get(&self, what: &str) -> Result<&[u8]> {
        // SAFETY: NULL or valid for `len` bytes.
        unsafe { array(self.data, self.len, what) }
    }
}

impl roster_str {
    /// No text.
    pub const ABSENT: Self = Self { data: ptr::null(), len: 0 };

    /// The text, unless it is absent.
    #[inline]
    pub fn optional(&self, what: &str) -> Result<Option<&str>> {
        if self.data.is_null() && self.len == 0 { Ok(None) } else { self.get(what).map(Some) }
    }

    /// The text.
    pub fn get(&self, what: &str) -> Result<&str> {
        if self.data.is_null() {
            return Err(null(what));
        }
        // SAFETY: NULL or valid for `len` bytes.
        let bytes = unsafe { array(self.data.cast::<u8>(), self.len, what) }?;
        str::from_utf8(bytes).map_err(|error| invalid(format!("{what} is not UTF-8: {error}")))
    }
}

/// # Safety
///
/// `items` must be NULL, or valid for `len` items throughout `'a`.
unsafe fn array<'a, T>(items: *const T, len: usize, what: &str) -> Result<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ if items.is_null() => Err(null(what)),
        _ if len > isize::MAX.unsigned_abs() / size_of::<T>() => Err(invalid(format!("{what} has a length of {len}"))),
        // SAFETY: by the contract, and the checks above.
        _ => Ok(unsafe { slice::from_raw_parts(items, len) }),
    }
}

/// The error for a bad argument.
#[cold]
pub fn invalid(reason: impl Into<String>) -> Error {
    Error::InvalidArgument { reason: reason.into() }
}

/// The error for a pointer that may not be NULL.
#[cold]
pub fn null(what: &str) -> Error {
    invalid(format!("{what} is NULL"))
}
