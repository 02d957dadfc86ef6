//! Finds a table's separator, and refuses a table that could be misread.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Table;
use super::cells::is_number;
use super::rows::{Row, Sheet};
use crate::syntax::{Code, Diagnostic, counted};

const SEPARATORS: [u8; 3] = *b",;\t";

/// `sheet` with the separator that gives every row its width. If none does, it has the one that
/// comes closest, so that the right rows are blamed. `tabbed` says that the file's name promises
/// tabs.
pub(super) fn find_separator(sheet: Sheet<'_>, tabbed: bool) -> Result<Sheet<'_>, Diagnostic> {
    let misfits = |reading: &Sheet<'_>| {
        reading.rows().filter(|row| row.misquoted || row.cells.len() != sheet.width).count()
    };
    let by_tabs = Sheet { separator: b'\t', ..sheet };
    if (sheet.verbatim && sheet.width < 2) || (tabbed && sheet.width > 1 && misfits(&by_tabs) == 0)
    {
        return Ok(by_tabs);
    }
    let present = SEPARATORS.into_iter().filter(|&byte| sheet.text.contains(char::from(byte)));
    let readings = present.map(|separator| Sheet { separator, ..sheet }).collect_vec();
    if sheet.width == 1 {
        readings.iter().try_for_each(|&reading| check_one_column(reading))?;
    }
    let splits = |reading: &Sheet<'_>| reading.rows().filter(|row| row.cells.len() > 1).count();
    let closest = match readings[..] {
        [] => return Ok(sheet),
        [only] => return Ok(only),
        _ => readings.iter().min_by_key(|it| (misfits(it), Reverse(splits(it)))).unwrap_or(&sheet),
    };
    if misfits(closest) == 0 {
        let mut rivals = readings.iter().filter(|rival| rival.separator != closest.separator);
        rivals.try_for_each(|&rival| check_rival(*closest, rival))?;
    }
    Ok(*closest)
}

/// Refuses a table that `rival` splits evenly too, into any number of columns. `a;b;1,5` has the
/// two cells that a relation may ask for only if it is split at a decimal comma.
fn check_rival(chosen: Sheet<'_>, rival: Sheet<'_>) -> Result<(), Diagnostic> {
    let Some(first) = rival.rows().next() else { return Ok(()) };
    let quotes = |row: &Row| row.cells.iter().map(|cell| cell.matches('"').count()).sum::<usize>();
    let is_even = chosen.rows().zip(rival.rows()).all(|(ours, theirs)| {
        theirs.cells.len() == first.cells.len()
            && theirs.cells[1..].iter().any(|cell| !cell.is_empty())
            // A separator inside a quoted cell separates nothing.
            && (rival.verbatim || !theirs.misquoted && quotes(&theirs) <= quotes(&ours))
    });
    if !is_even {
        return Ok(());
    }
    let [ours, theirs] = [chosen, rival].map(|sheet| char::from(sheet.separator));
    let cause = format!(
        "{ours:?} splits every row into {}, and {theirs:?} into {}",
        counted(chosen.width, "cell"),
        first.cells.len()
    );
    let remedy = "say which is meant with `--separator`";
    Err(Diagnostic::new(Code::TableSeparator, cause, remedy).at(first.span))
}

fn check_one_column(sheet: Sheet<'_>) -> Result<(), Diagnostic> {
    sheet.rows().find(|row| row.cells.len() > 1).map_or(Ok(()), |row| {
        let separator = char::from(sheet.separator);
        let cause = format!("this table should have one column, but has an unquoted {separator:?}");
        let remedy = "if it is part of the cell, quote the cell or name another `--separator`";
        Err(Diagnostic::new(Code::TableSeparator, cause, remedy).at(row.span))
    })
}

pub(super) fn check_row(sheet: Sheet<'_>, row: &Row, table: &Table) -> Result<(), Diagnostic> {
    let width = sheet.width;
    let refuse =
        |cause: &str, remedy| Err(Diagnostic::new(Code::TableRow, cause, remedy).at(row.span));
    if row.misquoted {
        let remedy = "close the quote, leave no space around it, and double a quote inside a cell";
        return refuse("a quote in this row does not enclose a whole cell", remedy);
    }
    if !sheet.verbatim
        && row.span.start == 0
        && row.cells.first().is_some_and(|cell| cell == "sep=")
    {
        return refuse("this row is a spreadsheet's note of the separator", "remove it");
    }
    if row.cells.len() == width {
        return Ok(());
    }
    let node = if table.by_node { " with its node" } else { "" };
    let cells = counted(row.cells.len(), "cell");
    let cause = format!("this row has {cells}, but `{}`{node} takes {width}", table.relation);
    if row.span.start == row.span.end {
        refuse(&cause, "remove the empty line; in a `.facts` file, every line is a row")
    } else if row.cells.get(width..).is_some_and(|extra| extra.iter().all(String::is_empty)) {
        refuse(&cause, "remove the empty cells at its end")
    } else if row.cells.len() == width + 1 && !table.by_node {
        refuse(&cause, "correct the row, or write `RELATION@=FILE` if the first column is the node")
    } else {
        refuse(&cause, "correct the row, remove it if it is a title, or name the `--separator`")
    }
}

/// Refuses a title that a spreadsheet has padded to the table's width: a first row with only its
/// first cell, above rows that all have more.
pub(super) fn check_untitled(sheet: Sheet<'_>) -> Result<(), Diagnostic> {
    let is_padded = |row: &Row| {
        row.cells.len() > 1
            && row.cells[1..].iter().all(String::is_empty)
            && !sheet.text[..row.span.end].ends_with("\"\"")
    };
    let mut rows = sheet.rows();
    let title = rows.next().filter(|row| is_padded(row) && !is_number(&row.cells[0]));
    let mut rest = rows.skip_while(is_padded).peekable();
    let Some(title) = title.filter(|_| rest.peek().is_some() && !rest.any(|row| is_padded(&row)))
    else {
        return Ok(());
    };
    let cause = "this row looks like a title: only its first cell is filled";
    let remedy = "remove it, or write its empty cells as \"\" if it is a fact";
    Err(Diagnostic::new(Code::TableRow, cause, remedy).at(title.span))
}

/// Refuses a row that starts like a comment, unless all do, as the channels `#news` and `#help` may.
pub(super) fn check_uncommented(sheet: Sheet<'_>, has_header: bool) -> Result<(), Diagnostic> {
    let is_comment = |row: &Row| {
        let line = sheet.line(row).trim_start();
        let starts =
            |mark: &&str| line.starts_with(mark) && !line.starts_with(char::from(sheet.separator));
        ["#", "//", "/*", "%", "--", "; "].iter().any(starts)
    };
    // `# from,to` is how some tools write a header. One such cell is more likely a comment above it.
    let is_header = |row: Row| has_header && (sheet.width > 1 || !is_comment(&row));
    let rows = || sheet.rows().skip(usize::from(sheet.rows().next().is_some_and(is_header)));
    let Some(row) = rows().find(is_comment) else { return Ok(()) };
    if rows().all(|row| is_comment(&row)) {
        return Ok(());
    }
    let cause = "this row starts like a comment, but a table has none";
    let remedy = "remove it, or put its first cell in double quotes if it is a fact";
    Err(Diagnostic::new(Code::TableRow, cause, remedy).at(row.span))
}

/// Refuses a spreadsheet's last row of totals: it is labelled so, and has the sum of a column.
pub(super) fn check_untotalled(sheet: Sheet<'_>) -> Result<(), Diagnostic> {
    let line = sheet.text.lines().rfind(|line| line.contains(char::is_alphanumeric));
    let label = line.and_then(|line| line.split(char::from(sheet.separator)).next());
    let label = label.unwrap_or_default().trim().trim_end_matches(':').to_lowercase();
    if !["total", "totals", "grand total", "sum"].contains(&label.as_str()) {
        return Ok(());
    }
    let rows = sheet.rows().collect_vec();
    let [above @ .., last] = &rows[..] else { return Ok(()) };
    let is_sum = |column: usize| {
        let cell = |row: &Row| row.cells[column].parse::<i32>().ok().map(i64::from);
        let terms = above.iter().filter_map(cell).collect_vec();
        terms.len() > 1 && cell(last) == Some(terms.iter().sum())
    };
    if !(1..sheet.width).any(is_sum) {
        return Ok(());
    }
    let remedy = "remove it, or put its first cell in double quotes if it is a fact";
    Err(Diagnostic::new(Code::TableRow, "this row looks like a total", remedy).at(last.span))
}
