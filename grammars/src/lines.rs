//! Which line of a text an offset is on.

use line_index::{LineCol, LineIndex};

/// The lines of one text. They are counted from 1, and end at `\n`.
#[derive(Debug)]
pub struct Lines {
    index: LineIndex,
    count: u32,
}

impl Lines {
    /// Indexes a text.
    pub fn of(text: &str) -> Lines {
        let index = LineIndex::new(text);
        let count = index.line_col(index.len()).line + 1;
        Lines { index, count }
    }

    /// The line of the byte at `offset`.
    pub fn line(&self, offset: u32) -> u32 {
        // The index's own search refuses a byte inside a character, and reads the whole line to tell.
        let (mut first, mut last) = (1, self.count);
        while first < last {
            let middle = (first + last).div_ceil(2);
            if self.start(middle) <= offset {
                first = middle;
            } else {
                last = middle - 1;
            }
        }
        first
    }

    /// The offset at which a line starts, or the text's length for one past its end.
    pub fn start(&self, line: u32) -> u32 {
        let start = self.index.offset(LineCol { line: line.saturating_sub(1), col: 0 });
        u32::from(start.unwrap_or(self.index.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_on_the_line_that_the_breaks_before_it_give() {
        for text in ["", "\n", "é\r\n\nb🛒", "a\nb\nc\nd\n"] {
            let lines = Lines::of(text);
            for offset in 0..=text.len() {
                let breaks = text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
                assert_eq!(lines.line(offset as u32) as usize, breaks + 1, "{text:?} at {offset}");
            }
        }
    }
}
