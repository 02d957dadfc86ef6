//! The type of each column, and the value of each cell.

use itertools::Itertools;

use super::Reading;
use crate::data::Value;
use crate::program::ColumnType;
use crate::syntax::{Code, Diagnostic, Span};

/// The integer that prints as `cell`. Any other spelling, such as `007`, could be meant as text.
pub(super) fn plain_integer(cell: &str) -> Option<i32> {
    let digits = cell.strip_prefix('-').unwrap_or(cell);
    cell.parse().ok().filter(|_| cell == "0" || !digits.starts_with(['0', '+']))
}

/// Why a cell is no integer.
enum Misfit {
    Wide,
    /// `1.000` is one or a thousand.
    Grouped,
    Other,
}

/// The integer in a cell of an `int` column, which may have a sign, leading zeros, and a fraction
/// of zeros.
fn integer(cell: &str) -> Result<i32, Misfit> {
    let cell = cell.trim().replace('−', "-");
    let (whole, fraction) = cell.split_once(['.', ',']).unwrap_or((&cell, ""));
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Misfit::Other);
    }
    if whole != cell && !digits.starts_with('0') && is_grouped(&cell.replace('+', "")) {
        return Err(Misfit::Grouped);
    }
    if fraction.bytes().any(|byte| byte != b'0') {
        return Err(Misfit::Other);
    }
    whole.parse().or(Err(Misfit::Wide))
}

/// Whether a spreadsheet would take the cell for a number.
pub(super) fn is_number(cell: &str) -> bool {
    cell.contains(char::is_numeric) && {
        let plain = cell.trim().replace(',', ".").replace('−', "-");
        let is_address = plain.parse::<std::net::Ipv4Addr>().is_ok() && !cell.contains(',');
        plain.parse::<f64>().is_ok() || (is_grouped(&plain) && !is_address)
    }
}

/// Whether the digits stand in groups of three, as in `1 200 000`.
fn is_grouped(cell: &str) -> bool {
    let is_gap = |c: char| ".,'’".contains(c) || c.is_whitespace();
    let mut groups = cell.strip_prefix('-').unwrap_or(cell).split(is_gap).enumerate();
    groups.all(|(index, group)| {
        let least = if index == 0 { 1 } else { 3 };
        (least..=3).contains(&group.chars().count()) && group.chars().all(char::is_numeric)
    })
}

/// The value of a cell in a column of type `kind`. `column` counts from 1.
pub(super) fn value(cell: &str, kind: ColumnType, column: usize) -> Result<Value, Diagnostic> {
    if kind == ColumnType::String {
        return Ok(cell.into());
    }
    plain_integer(cell).map_or_else(|| integer(cell), Ok).map(Value::Int).map_err(|misfit| {
        let (cause, remedy) = match misfit {
            Misfit::Wide => (WIDE, "use smaller numbers"),
            Misfit::Grouped => {
                ("could have a fraction, or digits in groups", "write it in plain digits")
            }
            Misfit::Other => ("is no integer", "write an integer in plain digits"),
        };
        let remedy =
            format!("{remedy}, or declare the column as `string`, which sorts \"10\" before \"9\"");
        Diagnostic::new(Code::TableCell, format!("{cell:?} in column {column} {cause}"), remedy)
    })
}

const WIDE: &str = "does not fit in 32 bits, as integers run from -2147483648 to 2147483647";

/// What the cells of one column are like, with the first of each sort.
#[derive(Clone, Default)]
struct Column {
    has_integer: bool,
    /// A number that is no plain integer.
    number: Option<(String, Span)>,
    /// A number such as `12e4`. Among words it is a word too, as a hash may be.
    exponent: Option<(String, Span)>,
    word: Option<(String, Span)>,
    blank: Option<(String, Span)>,
}

impl Column {
    fn add(&mut self, cell: &str, span: Span) {
        let first = match cell {
            _ if plain_integer(cell).is_some() => return self.has_integer = true,
            _ if is_number(cell) && !cell.contains(char::is_alphabetic) => &mut self.number,
            _ if is_number(cell) => &mut self.exponent,
            _ if cell.trim().is_empty() => &mut self.blank,
            _ => &mut self.word,
        };
        first.get_or_insert_with(|| (cell.to_owned(), span));
    }

    /// The cell that leaves the type in doubt. In a `.facts` file, which a program wrote, one word
    /// shows that the column has strings.
    fn doubt(&self, verbatim: bool) -> Option<&(String, Span)> {
        if verbatim && self.word.is_some() {
            return None;
        }
        let text = self.word.as_ref().or(self.blank.as_ref());
        let exponent = self.exponent.as_ref().filter(|_| self.word.is_none());
        self.number.as_ref().or(exponent).or(text.filter(|_| self.has_integer))
    }

    /// Whether it has numbers, and nothing else.
    fn is_numeric(&self) -> bool {
        self.word.is_none() && self.blank.is_none()
    }
}

/// The types of a table that `#input` does not declare, unless its cells leave one in doubt.
pub(super) fn infer_types(reading: &Reading<'_>) -> Result<Vec<ColumnType>, Diagnostic> {
    let named = usize::from(reading.table.by_node);
    let mut columns = vec![Column::default(); reading.sheet.width - named];
    for row in reading.facts() {
        columns.iter_mut().zip(&row.cells[named..]).for_each(|(it, cell)| it.add(cell, row.span));
    }
    let kind =
        |column: &Column| if column.is_numeric() { ColumnType::Int } else { ColumnType::String };
    let types = columns.iter().map(kind).collect_vec();
    let mut doubts = columns.iter().enumerate();
    let doubt = doubts.find_map(|(at, column)| Some((at, column.doubt(reading.sheet.verbatim)?)));
    let Some((position, (cell, span))) = doubt else { return Ok(types) };

    let declaration = |kind| {
        let mut types = types.clone();
        types[position] = kind;
        ColumnType::declaration(reading.relation, &types)
    };
    let (as_text, as_int) = (declaration(ColumnType::String), declaration(ColumnType::Int));
    let (cause, other) = match integer(cell) {
        Err(Misfit::Wide) => {
            (WIDE, "which sorts \"10\" before \"9\", or use smaller numbers".to_owned())
        }
        _ if !columns[position].is_numeric() => (
            "stands in a column that mixes numbers and text",
            "or make every cell of it an integer".to_owned(),
        ),
        Ok(number) => {
            ("could be an integer or a string", format!("or `{as_int}` to read {number}"))
        }
        Err(_) => {
            ("is a number, but no plain integer", "or write integers in plain digits".to_owned())
        }
    };
    let cause = format!("{cell:?} in column {} {cause}", position + named + 1);
    let remedy = format!("declare `{as_text}` to read the column as text, {other}");
    Err(Diagnostic::new(Code::TableCell, cause, remedy).at(*span))
}
