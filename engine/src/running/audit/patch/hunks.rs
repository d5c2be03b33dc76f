//! Reads and applies the hunks of a unified diff. Nothing is fuzzy: what is judged must be what
//! any other tool would write.

/// One hunk, as the bytes that it finds and the bytes that it leaves.
pub(super) struct Hunk {
    /// How many lines of the old file stand before it.
    lines_before: usize,
    old: Vec<u8>,
    new: Vec<u8>,
}

/// Reads the hunk whose `@@` line is the first of `lines`, and says how many lines it took.
pub(super) fn read(lines: &[&[u8]]) -> Option<(Hunk, usize)> {
    let header = String::from_utf8_lossy(lines.first()?);
    let (old_range, new_range) =
        header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse::<usize>().ok()?, length.parse::<usize>().ok()?))
    };
    let ((start, mut old_left), (_, mut new_left)) = (range(old_range)?, range(new_range)?);
    let lines_before = if old_left == 0 { start } else { start.checked_sub(1)? };
    let (mut hunk, mut taken) = (Hunk { lines_before, old: Vec::new(), new: Vec::new() }, 1);
    while old_left > 0 || new_left > 0 {
        let (sign, mut text) = match *lines.get(taken)? {
            // Editors strip the blank that marks an empty line of context.
            empty @ (b"\n" | b"\r\n") => (b' ', empty),
            line => line.split_first().map(|(sign, text)| (*sign, text))?,
        };
        taken += 1;
        if lines.get(taken).is_some_and(|next| next.starts_with(b"\\ ")) {
            text = text.strip_suffix(b"\n")?;
            taken += 1;
            // Only a file's last line can lack its end. Elsewhere the mark would join two lines.
            if sign != b'-' && new_left > 1 {
                return None;
            }
        }
        if !matches!(sign, b' ' | b'-' | b'+') {
            return None;
        }
        if sign != b'+' {
            old_left = old_left.checked_sub(1)?;
            hunk.old.extend_from_slice(text);
        }
        if sign != b'-' {
            new_left = new_left.checked_sub(1)?;
            hunk.new.extend_from_slice(text);
        }
    }
    Some((hunk, taken))
}

/// The new file, if each hunk finds its lines exactly where it says.
pub(super) fn apply(hunks: &[Hunk], old: &[u8]) -> Option<Vec<u8>> {
    let ends = memchr::memchr_iter(b'\n', old).map(|at| at + 1);
    let line_starts: Vec<usize> = [0].into_iter().chain(ends).collect();
    let (mut new, mut copied, mut earliest) = (Vec::new(), 0, 0);
    for hunk in hunks {
        let start = *line_starts.get(hunk.lines_before).filter(|it| **it >= earliest)?;
        old[start..].starts_with(&hunk.old).then_some(())?;
        new.extend_from_slice(&old[copied..start]);
        new.extend_from_slice(&hunk.new);
        copied = start + hunk.old.len();
        earliest = copied.max(start + 1);
    }
    new.extend_from_slice(&old[copied..]);
    Some(new)
}
