//! Counts characters in a text, in a time that does not grow with the length of a line.

const STRIDE: usize = 256;

pub(super) struct Columns<'t> {
    bytes: &'t [u8],
    /// How many characters come before each multiple of [`STRIDE`].
    counts: Vec<usize>,
}

fn characters_in(bytes: &[u8]) -> usize {
    const CONTINUATION: std::ops::Range<u8> = 0x80..0xc0;
    bytes.iter().filter(|byte| !CONTINUATION.contains(byte)).count()
}

impl<'t> Columns<'t> {
    pub fn of(text: &'t str) -> Self {
        let mut counts = vec![0];
        for chunk in text.as_bytes().chunks(STRIDE) {
            counts.push(counts[counts.len() - 1] + characters_in(chunk));
        }
        Columns { bytes: text.as_bytes(), counts }
    }

    /// The column, from 1, of the offset `at` in the line that starts at `line_start`. A line
    /// break takes up none.
    pub fn column(&self, line_start: u32, at: u32) -> u32 {
        let start = line_start as usize;
        let Some(before) = self.bytes.get(start..at as usize) else { return 1 };
        let breaks = before.iter().rev().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        (self.before(at as usize - breaks) - self.before(start)) as u32 + 1
    }

    fn before(&self, offset: usize) -> usize {
        self.counts[offset / STRIDE] + characters_in(&self.bytes[offset / STRIDE * STRIDE..offset])
    }
}
