//! A copy of a grammar whose parse table is not compressed.
//!
//! tree-sitter keeps most states as lists, which it searches for each token. It also reads a plain
//! table, for as many states as a grammar says. With all states in that, parsing takes a tenth less.

use std::ffi::c_void;
use std::mem::{MaybeUninit, offset_of};
use std::slice;

use tree_sitter::Language;

/// A larger table would cost more in memory and in cache misses than it saves.
const MOST_CELLS: usize = 2_500_000;

/// `TSLanguage` of tree-sitter's `parser.h`, which is the ABI of every generated parser.
#[repr(C)]
struct Tables {
    abi_version: u32,
    symbol_count: u32,
    _alias_and_token_counts: [u32; 3],
    state_count: u32,
    large_state_count: u32,
    _production_and_field_counts: [u32; 2],
    _max_alias_sequence_length: u16,
    parse_table: *const u16,
    small_parse_table: *const u16,
    small_parse_table_map: *const u32,
    _actions_to_lexers: [*const c_void; 12],
    _keyword_capture_token: u16,
    _scanner_and_primary_states: [*const c_void; 8],
    since_abi_15: MaybeUninit<SinceAbi15>,
}

#[repr(C)]
struct SinceAbi15 {
    _name_and_reserved_words: [*const c_void; 2],
    _max_reserved_word_set_size: u16,
    _supertype_count: u32,
    _supertypes: [*const c_void; 3],
    _version: [u8; 3],
}

/// How many cells the plain table of a grammar has, unless it is too large to be worth having.
pub(crate) fn cells(language: &Language) -> Option<usize> {
    Some(language.parse_state_count() * language.node_kind_count()).filter(|all| *all <= MOST_CELLS)
}

/// The copy is never freed, like the grammar itself.
pub(crate) fn copy(language: &Language) -> Language {
    let size = match language.abi_version() {
        14 => offset_of!(Tables, since_abi_15),
        15 => size_of::<Tables>(),
        _ => return language.clone(),
    };
    let mut tables = Box::<Tables>::new_zeroed();
    // SAFETY: a grammar of this ABI is a static of that size and layout, and so are its tables.
    unsafe {
        let original = language.clone().into_raw().cast::<u8>();
        tables.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(original, size);
        let mut tables = tables.assume_init();
        tables.parse_table = plain_table(&tables).leak().as_ptr();
        tables.large_state_count = tables.state_count;
        Language::from_raw(Box::into_raw(tables).cast())
    }
}

/// # Safety
///
/// `tables` must be a generated parser's.
unsafe fn plain_table(tables: &Tables) -> Vec<u16> {
    let (symbols, large) = (tables.symbol_count as usize, tables.large_state_count as usize);
    let mut plain = vec![0; tables.state_count as usize * symbols];
    let (large_rows, small_rows) = plain.split_at_mut(large * symbols);
    // SAFETY: these are the reads of tree-sitter's own `ts_language_lookup`. A small state is a
    // number of groups, and each group a value, a number of symbols, and those symbols.
    unsafe {
        large_rows.copy_from_slice(slice::from_raw_parts(tables.parse_table, large * symbols));
        for (state, row) in small_rows.chunks_exact_mut(symbols).enumerate() {
            let mut at =
                tables.small_parse_table.add(*tables.small_parse_table_map.add(state) as usize);
            let mut next = || {
                at = at.add(1);
                *at.sub(1)
            };
            for _ in 0..next() {
                let value = next();
                for _ in 0..next() {
                    row[usize::from(next())] = value;
                }
            }
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_goes_to_the_same_state_on_every_symbol_and_recovers_alike() {
        let grammars = [tree_sitter_python::LANGUAGE, tree_sitter_java::LANGUAGE];
        let grammars = grammars.map(Language::new);
        assert_eq!(grammars.each_ref().map(Language::abi_version), [15, 14]);
        for original in grammars {
            let copy = copy(&original);
            for state in 0..original.parse_state_count() as u16 {
                for symbol in 0..original.node_kind_count() as u16 {
                    assert_eq!(copy.next_state(state, symbol), original.next_state(state, symbol));
                }
            }
            let [first, second] = [&original, &copy].map(|language| {
                let mut parser = tree_sitter::Parser::new();
                parser.set_language(language).unwrap();
                parser.parse("class A: { f(x, 'é' + ; }", None).unwrap().root_node().to_sexp()
            });
            assert_eq!((first, copy.name()), (second, original.name()));
        }
    }
}
