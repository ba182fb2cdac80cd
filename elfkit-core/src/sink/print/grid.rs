//! Aligned columns, a page at a time, so that a table of any length takes little memory.

use std::string::String;
use std::vec::Vec;

use super::scalar::{is_continuation, number_width, push_text, push_value};
use crate::simd::same_bytes;
use crate::sink::value::{Key, Value};

const PAGE_ROWS: usize = 1024;
const PAGE_BYTES: usize = 1 << 20;
/// A wider cell pushes the rest of its row along, instead of widening its column.
const MAX_COLUMN_WIDTH: usize = 60;
/// The last column keeps this much even if the line is then too long.
const MIN_CUT_WIDTH: usize = 16;
const GAP: usize = 2;
/// Cells up to this size are copied as one fixed block, without a call to `memcpy`.
const BLOCK: usize = 32;

/// How lines are dressed for a terminal.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Style {
    pub(super) line_width: Option<usize>,
    pub(super) bold: bool,
}

impl Style {
    pub(super) fn heading(self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        out.extend_from_slice(if self.bold { b"\x1b[1m" } else { b"" });
        write(out);
        out.extend_from_slice(if self.bold { b"\x1b[0m" } else { b"" });
    }
}

#[derive(Debug, Default)]
struct Column {
    title: String,
    /// 0 while it has no cell; such a column is not shown.
    width: usize,
    holds_text: bool,
    /// Where it starts in a line.
    start: usize,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    column: usize,
    start: usize,
    size: usize,
    width: usize,
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    /// The text of the cells. Callers append to it between `start_cell` and `end_cell`.
    pub(super) text: Vec<u8>,
    columns: Vec<Column>,
    cells: Vec<Cell>,
    /// For each row, the end of its cells.
    rows: Vec<usize>,
    next_column: usize,
    cell_start: usize,
    titles_are_shown: bool,
    is_ordered: bool,
    /// The keys of the columns as last printed, while rows that fit them need no page.
    settled: Option<&'static [Key<'static>]>,
}

impl Grid {
    pub(super) fn has_rows(&self) -> bool {
        !self.rows.is_empty()
    }

    pub(super) fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows.len() >= PAGE_ROWS || self.text.len() >= PAGE_BYTES
    }

    /// Forgets the columns, for a new table.
    pub(super) fn reset(&mut self) {
        self.columns.clear();
        self.settled = None;
        (self.titles_are_shown, self.is_ordered) = (false, true);
    }

    /// Starts the cell under `title`. A cell that is never ended stays blank.
    #[inline(always)]
    pub(super) fn start_cell(&mut self, title: &str) {
        let is_expected = |column: &Column| same_bytes(column.title.as_bytes(), title.as_bytes());
        if !self.columns.get(self.next_column).is_some_and(is_expected) {
            self.find_column(title);
        }
        self.next_column += 1;
        self.cell_start = self.text.len();
    }

    /// Serves the first row, and rows that leave keys out or bring new ones.
    #[cold]
    fn find_column(&mut self, title: &str) {
        match self.columns.iter().position(|column| column.title == title) {
            Some(known) if known >= self.next_column => self.next_column = known,
            Some(known) if !title.is_empty() => {
                (self.next_column, self.is_ordered) = (known, false)
            }
            _ => {
                self.columns
                    .insert(self.next_column, Column { title: title.into(), ..Column::default() });
                for cell in self.cells.iter_mut().filter(|cell| cell.column >= self.next_column) {
                    cell.column += 1;
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn end_cell(&mut self, width: usize, is_number: bool) {
        let (index, start) = (self.next_column - 1, self.cell_start);
        let column = &mut self.columns[index];
        if width > column.width && column.width < MAX_COLUMN_WIDTH {
            column.width = width.min(MAX_COLUMN_WIDTH).max(column.title.len());
        }
        column.holds_text |= !is_number;
        if width != 0 {
            self.cells.push(Cell { column: index, start, size: self.text.len() - start, width });
        }
    }

    /// Ends a cell of text that was appended in several steps.
    pub(super) fn end_text_cell(&mut self) {
        let width =
            self.text[self.cell_start..].iter().filter(|&&byte| !is_continuation(byte)).count();
        self.end_cell(width, false);
    }

    #[inline]
    pub(super) fn end_row(&mut self) {
        if !self.is_ordered {
            let first = self.rows.last().copied().unwrap_or(0);
            self.cells[first..].sort_by_key(|cell| cell.column);
        }
        self.rows.push(self.cells.len());
        self.next_column = 0;
    }

    /// Prints the rows so far, under their titles if the columns are new or have moved.
    pub(super) fn print(&mut self, out: &mut Vec<u8>, indent: usize, style: Style) {
        if self.rows.is_empty() {
            return;
        }
        self.settled = None;
        let mut start = indent;
        for column in self.columns.iter_mut().filter(|column| column.width != 0) {
            self.titles_are_shown &= column.start == start;
            column.start = start;
            start += column.width + GAP;
        }
        let has_titles = self.columns.iter().any(|column| !column.title.is_empty());
        if has_titles && !self.titles_are_shown {
            self.print_titles(out, style);
        }
        self.text.extend_from_slice(&[b' '; BLOCK]);
        let last_column = self.columns.iter().rposition(|column| column.width != 0);
        let cut = style.line_width.zip(last_column).filter(|_| has_titles);
        let mut first = 0;
        for &end in &self.rows {
            self.print_row(out, &self.cells[first..end], cut);
            first = end;
        }
        self.text.clear();
        self.cells.clear();
        self.rows.clear();
    }

    /// If a page has just been printed with these columns, lets later rows skip the page.
    pub(super) fn settle(&mut self, keys: &'static [Key<'static>]) {
        let titles = self.columns.iter().map(|column| column.title.as_str());
        if !self.has_rows() && titles.eq(keys.iter().map(Key::title)) {
            self.settled = Some(keys);
        }
    }

    /// Prints a row that changes no column. Any other is left for a page to measure.
    #[inline]
    pub(super) fn print_at_once(
        &self,
        out: &mut Vec<u8>,
        keys: &'static [Key<'static>],
        values: &[Value<'_>],
    ) -> bool {
        if self.has_rows() || !self.settled.is_some_and(|settled| core::ptr::eq(settled, keys)) {
            return false;
        }
        let (line, mut shown, mut least) = (out.len(), 0, 0);
        for (column, value) in self.columns.iter().zip(values) {
            if matches!(value, Value::Null)
                || matches!(value, Value::Text(text) | Value::Symbol(text) if text.is_empty())
            {
                continue;
            }
            let slack = match column.holds_text {
                true => Some(0),
                false => number_width(value).and_then(|width| column.width.checked_sub(width)),
            };
            let start = (column.start + slack.unwrap_or(0)).max(least);
            push_spaces(out, start - shown);
            let width = push_value(out, value);
            let fits = width <= column.width || column.width >= MAX_COLUMN_WIDTH;
            if slack.is_none() || !fits || width == 0 {
                out.truncate(line);
                return false;
            }
            shown = start + width;
            least = shown + GAP;
        }
        out.push(b'\n');
        true
    }

    fn print_titles(&mut self, out: &mut Vec<u8>, style: Style) {
        style.heading(out, |out| {
            let line = out.len();
            for column in self.columns.iter().filter(|column| column.width != 0) {
                let slack = if column.holds_text { 0 } else { column.width - column.title.len() };
                out.resize(out.len().max(line + column.start + slack), b' ');
                push_text(out, column.title.as_bytes());
            }
        });
        out.push(b'\n');
        self.titles_are_shown = true;
    }

    /// `cut` is the width of a line, and the column to shorten to fit it.
    #[inline(always)]
    fn print_row(&self, out: &mut Vec<u8>, cells: &[Cell], cut: Option<(usize, usize)>) {
        let (mut shown, mut least) = (0, 0);
        for cell in cells {
            let column = &self.columns[cell.column];
            let slack = if column.holds_text { 0 } else { column.width.saturating_sub(cell.width) };
            let start = (column.start + slack).max(least);
            push_spaces(out, start - shown);
            let text = &self.text[cell.start..];
            match cut.map(|(line, last)| (line.saturating_sub(start).max(MIN_CUT_WIDTH), last)) {
                Some((room, last)) if cell.column == last && cell.width > room => {
                    push_cut(out, &text[..cell.size], room)
                }
                _ => append(out, text, cell.size, |out| out.extend_from_slice(&text[..cell.size])),
            }
            shown = start + cell.width;
            least = shown + GAP;
        }
        out.push(b'\n');
    }
}

#[inline(always)]
fn push_spaces(out: &mut Vec<u8>, count: usize) {
    append(out, &[b' '; BLOCK], count, |out| out.resize(out.len() + count, b' '));
}

/// Appends the first `size` bytes of `source`, or calls `long` if they exceed a block.
#[inline(always)]
fn append(out: &mut Vec<u8>, source: &[u8], size: usize, long: impl FnOnce(&mut Vec<u8>)) {
    match source.first_chunk::<BLOCK>() {
        Some(block) if size <= BLOCK => {
            let end = out.len() + size;
            out.extend_from_slice(block);
            out.truncate(end);
        }
        _ => long(out),
    }
}

/// Leaves out the middle of `text`, since generated names tend to differ at their ends.
fn push_cut(out: &mut Vec<u8>, text: &[u8], width: usize) {
    let mut starts = (0..text.len()).filter(|&position| !is_continuation(text[position]));
    let head = starts.nth((width - 1) / 2).unwrap_or(0);
    let tail = starts.nth_back(width / 2 - 1).unwrap_or(text.len());
    out.extend_from_slice(&text[..head]);
    out.extend_from_slice("…".as_bytes());
    out.extend_from_slice(&text[tail..]);
}
