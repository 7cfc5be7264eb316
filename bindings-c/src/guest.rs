//! What the Go package needs of the WebAssembly build, beyond the header. It ships with that package, and is no API.

use std::alloc::{GlobalAlloc, Layout, System};
use std::mem::MaybeUninit;
use std::ptr;

use raft_roster::Error;

use crate::convert::Export;
use crate::error::answer;
use crate::handles::roster_cluster;
use crate::layout::roster_error;
use crate::pointer::{Out, Owned, Ref, roster_bytes};

// A struct crosses by its address here, so the first four have the types of the callbacks in `host`.
#[link(wasm_import_module = "roster")]
unsafe extern "C" {
    fn load(user_data: usize, reply: usize) -> i32;
    fn write(user_data: usize, batch: usize, reply: usize) -> i32;
    fn list(user_data: usize, reply: usize) -> i32;
    fn read_at(user_data: usize, path: usize, offset: u64, buffer: usize, len: usize, reply: usize) -> i32;
    safe fn out_of_memory() -> !;
}

/// A pointer to one of the host's functions, by its place among the imports above.
#[unsafe(no_mangle)]
pub extern "C" fn roster_guest_callback(which: usize) -> *const () {
    [load as *const (), write as *const (), list as *const (), read_at as *const ()][which]
}

/// Room for the host to write arguments to. It is aligned for any of them.
#[unsafe(no_mangle)]
pub extern "C" fn roster_guest_allocate(len: usize) -> *mut MaybeUninit<u64> {
    Box::into_raw(Box::<[u64]>::new_uninit_slice(len.div_ceil(8))).cast()
}

/// Frees room of the length that it was allocated with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roster_guest_deallocate(room: *mut MaybeUninit<u64>, len: usize) {
    // SAFETY: it came from `roster_guest_allocate`, with this length.
    drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(room, len.div_ceil(8))) });
}

/// A cluster as bytes, in which it goes from one instance of the module to another.
#[unsafe(no_mangle)]
pub extern "C" fn roster_guest_pack(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_bytes>>,
) -> Owned<roster_error> {
    answer(out, || cluster.get("cluster")?.read(|cluster| Ok(serde_json::to_vec(cluster).map_err(internal)?.owned())))
}

/// The cluster that was packed.
#[unsafe(no_mangle)]
pub extern "C" fn roster_guest_unpack(packed: roster_bytes, out: Out<Owned<roster_cluster>>) -> Owned<roster_error> {
    answer(out, || serde_json::from_slice(packed.get("packed")?).map(roster_cluster::owned).map_err(internal))
}

fn internal(error: serde_json::Error) -> Error {
    Error::Internal { reason: error.to_string() }
}

/// Tells the host when memory has run out, which it would otherwise see as a trap like any other.
struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
