//! A table's text as rows of cells.

use csv::{ReaderBuilder, StringRecord};

use crate::cancel::CancelToken;
use crate::syntax::Span;

/// A table's text, and one way to read it.
#[derive(Clone, Copy)]
pub(super) struct Sheet<'a> {
    pub(super) file: usize,
    pub(super) text: &'a str,
    pub(super) separator: u8,
    /// How many cells a row should have.
    pub(super) width: usize,
    /// Every line is a row, and quotes and spaces are part of a cell, as they are for Soufflé.
    pub(super) verbatim: bool,
    /// Once it stops, there are no more rows.
    pub(super) cancel: &'a CancelToken,
}

#[derive(PartialEq, Eq)]
pub(super) struct Row {
    pub(super) cells: Vec<String>,
    pub(super) span: Span,
    /// A quote opens a cell and does not close it. The `csv` crate reads on in silence, and would
    /// make one cell of several rows.
    pub(super) misquoted: bool,
}

impl Sheet<'_> {
    pub(super) fn rows(self) -> impl Iterator<Item = Row> {
        let rows: Box<dyn Iterator<Item = Row>> =
            if self.verbatim { Box::new(self.lines()) } else { Box::new(self.records()) };
        rows.take_while(move |_| self.cancel.check().is_ok())
    }

    /// The row as it is written.
    pub(super) fn line(&self, row: &Row) -> &str {
        &self.text[row.span.start..row.span.end]
    }

    fn lines(self) -> impl Iterator<Item = Row> {
        self.text.split_inclusive('\n').scan(0, move |end, whole| {
            let start = std::mem::replace(end, *end + whole.len());
            let line = whole.strip_suffix('\n').unwrap_or(whole);
            let line = line.strip_suffix('\r').unwrap_or(line);
            let cells = match line {
                "()" | "" if self.width == 0 => Vec::new(),
                _ => line.split(char::from(self.separator)).map(str::to_owned).collect(),
            };
            let span = Span::new(self.file, start..start + line.len());
            Some(Row { cells, span, misquoted: false })
        })
    }

    /// The records of CSV that are not blank.
    fn records(self) -> impl Iterator<Item = Row> {
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.separator)
            .from_reader(self.text.as_bytes());
        let mut record = StringRecord::new();
        std::iter::from_fn(move || {
            let start = reader.position().byte() as usize;
            let more = reader.read_record(&mut record).expect("text splits at ASCII into text");
            more.then(|| self.row(&record, start, reader.position().byte() as usize))
        })
        .flatten()
    }

    fn row(self, record: &StringRecord, start: usize, end: usize) -> Option<Row> {
        let line = self.text[start..end].trim_start_matches(['\r', '\n']);
        let start = end - line.len();
        let line = line.trim_end_matches(['\r', '\n']);
        // A spreadsheet saves an empty row as its separators.
        if line.chars().all(|c| c.is_whitespace() || c == char::from(self.separator)) {
            return None;
        }
        let span = Span::new(self.file, start..start + line.len());
        let as_read = || record.iter().map(str::to_owned).collect();
        let cells = self.trim_unquoted(record, line);
        Some(Row { misquoted: cells.is_none(), cells: cells.unwrap_or_else(as_read), span })
    }

    /// The cells without the white space around the unquoted ones, if `line` quotes properly.
    ///
    /// The `csv` crate does not say which cells were quoted, and takes any stray quote. So each cell
    /// is written out again, and must be what the line has.
    fn trim_unquoted(self, record: &StringRecord, mut line: &str) -> Option<Vec<String>> {
        let mut cells = Vec::with_capacity(record.len());
        for cell in record {
            if line.starts_with('"') {
                line = line.strip_prefix(&format!("\"{}\"", cell.replace('"', "\"\"")))?;
                cells.push(cell.to_owned());
            } else {
                line = line.strip_prefix(cell).filter(|_| !cell.trim_start().starts_with('"'))?;
                cells.push(cell.trim().to_owned());
            }
            line = line.strip_prefix(char::from(self.separator)).unwrap_or(line);
        }
        Some(cells)
    }
}
