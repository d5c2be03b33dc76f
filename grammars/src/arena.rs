//! Memory for tree-sitter that is given back all at once.
//!
//! A parse makes millions of small allocations, and freeing its tree visits every node again. With
//! an arena, an allocation is a few instructions and the tree is simply forgotten.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

/// The unit of allocation. It is aligned as `malloc` aligns.
#[repr(C, align(16))]
struct Cell([u8; 16]);

const CHUNK_CELLS: usize = (1 << 20) / size_of::<Cell>();
/// The chunks that are kept for the next file, so that one large file does not set the footprint.
const KEPT_CHUNKS: usize = 4;
/// Up to this many cells, a block has the exact size. A larger one is a power of two.
const MOST_EXACT_CELLS: usize = 32;
/// The last bytes of the cell before a block hold its number of cells.
const HEADER_BYTES: usize = size_of::<usize>();

static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
static ARENA: Exclusive = Exclusive(UnsafeCell::new(Arena::EMPTY));

struct Exclusive(UnsafeCell<Arena>);

// SAFETY: whoever calls `parse_in_arena` promises that one thread alone parses.
unsafe impl Sync for Exclusive {}

struct Arena {
    chunks: Vec<Vec<Cell>>,
    /// How many of the chunks are in use.
    used: usize,
    /// The unused part of the last of those.
    next: *mut Cell,
    cells_left: usize,
    /// For each size, the first of a list of freed blocks, each of which points to the next.
    freed: [*mut Cell; MOST_EXACT_CELLS + usize::BITS as usize],
}

/// Makes every later parse in this process faster.
///
/// # Safety
///
/// From the start of the process, only the calling thread may use tree-sitter, and only through
/// this crate.
pub unsafe fn parse_in_arena() {
    let allocator = tree_sitter::Allocator { malloc, calloc, realloc, free };
    // SAFETY: no object of tree-sitter's outlives a parse, and none is under way.
    unsafe { tree_sitter::set_allocator(Some(allocator)) };
    IS_INSTALLED.store(true, Ordering::Relaxed);
}

/// Ends a parse, and frees its tree.
///
/// # Safety
///
/// No other tree or parser may be alive on this thread.
pub(crate) unsafe fn release(tree: Option<tree_sitter::Tree>) {
    if IS_INSTALLED.load(Ordering::Relaxed) {
        std::mem::forget(tree);
        // SAFETY: this is the one thread that parses, and nothing points into the arena any more.
        let arena = unsafe { &mut *ARENA.0.get() };
        let mut chunks = std::mem::take(&mut arena.chunks);
        chunks.retain(|chunk| chunk.capacity() == CHUNK_CELLS);
        chunks.truncate(KEPT_CHUNKS);
        *arena = Arena { chunks, ..Arena::EMPTY };
    }
}

impl Arena {
    const EMPTY: Arena = Arena {
        chunks: Vec::new(),
        used: 0,
        next: null_mut(),
        cells_left: 0,
        freed: [null_mut(); _],
    };

    /// The list of freed blocks of this many cells.
    fn freed(&mut self, cells: usize) -> &mut *mut Cell {
        let is_exact = cells <= MOST_EXACT_CELLS;
        &mut self.freed[if is_exact { cells } else { MOST_EXACT_CELLS + cells.ilog2() as usize }]
    }

    #[cold]
    fn add_chunk(&mut self, cells: usize) {
        // The first cell of a chunk holds only a header.
        let capacity = CHUNK_CELLS.max(cells + 1);
        if self.chunks.get(self.used).is_none_or(|kept| kept.capacity() < capacity) {
            self.chunks.insert(self.used, Vec::with_capacity(capacity));
        }
        self.next = self.chunks[self.used].as_mut_ptr().wrapping_add(1);
        self.cells_left = capacity - 1;
        self.used += 1;
    }
}

fn header(block: *mut c_void) -> *mut usize {
    block.cast::<usize>().wrapping_sub(1)
}

unsafe extern "C" fn malloc(bytes: usize) -> *mut c_void {
    // A block leaves room at its end for the header of the next.
    let cells = (bytes + HEADER_BYTES).div_ceil(size_of::<Cell>());
    let cells = if cells <= MOST_EXACT_CELLS { cells } else { cells.next_power_of_two() };
    // SAFETY: one thread parses. A freed block starts with a pointer, and a new one and its header
    // lie inside a chunk.
    unsafe {
        let arena = &mut *ARENA.0.get();
        let freed = arena.freed(cells);
        if !freed.is_null() {
            return std::mem::replace(freed, freed.cast::<*mut Cell>().read()).cast();
        }
        if arena.cells_left < cells {
            arena.add_chunk(cells);
        }
        let block = arena.next.cast();
        arena.next = arena.next.add(cells);
        arena.cells_left -= cells;
        header(block).write(cells);
        block
    }
}

unsafe extern "C" fn free(block: *mut c_void) {
    if !block.is_null() {
        // SAFETY: one thread parses, and `malloc` gave this block, with room for a pointer.
        unsafe {
            let freed = (*ARENA.0.get()).freed(header(block).read());
            block.cast::<*mut Cell>().write(std::mem::replace(freed, block.cast()));
        }
    }
}

unsafe extern "C" fn calloc(count: usize, bytes: usize) -> *mut c_void {
    // SAFETY: the block has that many bytes.
    unsafe {
        let block = malloc(count * bytes);
        block.cast::<u8>().write_bytes(0, count * bytes);
        block
    }
}

unsafe extern "C" fn realloc(block: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: `malloc` gave `block` with its header, and the new block is the larger.
    unsafe {
        if block.is_null() {
            return malloc(bytes);
        }
        let room = header(block).read() * size_of::<Cell>() - HEADER_BYTES;
        if bytes <= room {
            return block;
        }
        let larger = malloc(bytes);
        larger.cast::<u8>().copy_from_nonoverlapping(block.cast(), room);
        free(block);
        larger
    }
}
