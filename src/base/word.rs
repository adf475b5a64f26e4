//! Sets of rows as bit masks, a machine word at a time: bit `i` of word `w` stands for row `w * WORD + i`.

use core::ops::Range;

/// One bit for each of `WORD` consecutive rows.
pub(crate) type Word = usize;

/// The rows in a word of presence bits, and in a block of ticks.
pub(crate) const WORD: usize = Word::BITS as usize;

/// The bit of `row` within its word.
#[inline(always)]
pub(crate) fn bit(row: usize) -> Word {
    1 << (row % WORD)
}

/// The mask of those rows of `start..end` that are in the same word as `start`. `start` must be below `end`.
#[inline(always)]
pub(crate) fn span(start: usize, end: usize) -> Word {
    let past = end - start / WORD * WORD;
    (Word::MAX << (start % WORD)) & if past >= WORD { Word::MAX } else { bit(past) - 1 }
}

/// Clears the lowest set bit of `bits`, and returns its position.
#[inline(always)]
pub(crate) fn pop(bits: &mut Word) -> usize {
    let position = bits.trailing_zeros() as usize;
    *bits &= bits.wrapping_sub(1);
    position
}

/// Keeps the bits of `rows` for whose position in the word `passes` returns true.
#[inline(always)]
pub(crate) fn retain(mut rows: Word, mut passes: impl FnMut(usize) -> bool) -> Word {
    let mut kept = 0;
    if rows == Word::MAX {
        for position in 0..WORD {
            kept |= Word::from(passes(position)) << position;
        }
        return kept;
    }
    while rows != 0 {
        let position = pop(&mut rows);
        kept |= Word::from(passes(position)) << position;
    }
    kept
}

/// The first row in `start..end` whose bit is set, or else `end`.
///
/// `select` receives a word's number and the mask of its rows that are in range, and returns those that are set.
#[inline(always)]
pub(crate) fn find(mut start: usize, end: usize, mut select: impl FnMut(usize, Word) -> Word) -> usize {
    while start < end {
        let word = start / WORD;
        let bits = select(word, span(start, end));
        if bits != 0 {
            return word * WORD + bits.trailing_zeros() as usize;
        }
        start = (word + 1) * WORD;
    }
    end
}

/// Visits the first row and the length of each run of set bits below `len`.
#[inline]
pub(crate) fn for_each_run(words: &[Word], len: usize, mut visit: impl FnMut(usize, usize)) {
    let mut start = find(0, len, |word, rows| rows & words[word]);
    while start < len {
        let end = find(start, len, |word, rows| rows & !words[word]);
        visit(start, end - start);
        start = find(end, len, |word, rows| rows & words[word]);
    }
}

/// The rows of one word that the caller of `for_each_stretch` selects.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    pub(crate) rows: Word,
    /// The rows that must start a new stretch, even if the previous row is selected.
    pub(crate) breaks: Word,
}

/// Visits each maximal range of consecutive selected rows. `select` is called once for each word, with its number and
/// the mask of its rows that are in range. It must select only among those.
#[inline(always)]
pub(crate) fn for_each_stretch(
    rows: Range<usize>,
    mut select: impl FnMut(usize, Word) -> Selection,
    mut visit: impl FnMut(Range<usize>),
) {
    // The first row of the stretch that has not ended yet.
    let mut open = None;
    for word in (rows.start / WORD..rows.end.div_ceil(WORD)).take_while(|_| !rows.is_empty()) {
        let Selection { rows: selected, breaks } = select(word, span(rows.start.max(word * WORD), rows.end));
        let follows_selected = selected << 1 | Word::from(open.is_some());
        let mut edges = (selected ^ follows_selected) | (selected & breaks);
        while edges != 0 {
            let row = word * WORD + pop(&mut edges);
            open.inspect(|&start| visit(start..row));
            open = (selected & bit(row) != 0).then_some(row);
        }
    }
    open.inspect(|&start| visit(start..rows.end));
}
