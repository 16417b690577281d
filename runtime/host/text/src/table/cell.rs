//! What a cell looks like.

/// What programs write for a missing value, an error or a truth value. A row with one of these is no header.
const MARKERS: [&str; 18] = [
    "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-", "?", ".", "true", "false", "#div/0!", "#value!", "#ref!",
    "#num!", "#name?", "#null!",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Empty,
    /// A number, or what stands for one.
    Value,
    /// Other text that begins with a digit, such as `2nd dose`, `5 kg` or a date.
    Unclear,
    Name,
}

pub(super) fn kind(cell: &[u8]) -> Kind {
    let text = String::from_utf8_lossy(cell);
    if cell.is_empty() {
        Kind::Empty
    } else if number(cell).is_some() || MARKERS.iter().any(|marker| text.eq_ignore_ascii_case(marker)) {
        Kind::Value
    } else if text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric) {
        Kind::Unclear
    } else {
        Kind::Name
    }
}

pub(super) fn number(cell: &[u8]) -> Option<f64> {
    str::from_utf8(cell).ok()?.parse().ok()
}

/// The value of a cell that has digits alone.
pub(super) fn natural(cell: &[u8]) -> Option<i64> {
    str::from_utf8(cell).ok().filter(|_| cell.iter().all(u8::is_ascii_digit))?.parse().ok()
}

pub(super) fn is_date(cell: &[u8]) -> bool {
    matches!(cell, [_, _, _, _, b'-', b'0' | b'1', b'0'..=b'9', ..] if natural(&cell[..4]).is_some())
}

/// Whether a number has a comma that cannot be one between thousands.
pub(super) fn has_decimal_comma(cell: &[u8]) -> bool {
    let Some(comma) = cell.iter().position(|&byte| byte == b',') else { return false };
    let (whole, fraction) = (&cell[..comma], &cell[comma + 1..]);
    number(whole).is_some() && natural(fraction).is_some() && (fraction.len() != 3 || whole == b"0")
}

/// Whether a cell is like `1.23457E+11`, which is all that Excel saves of a number with 12 digits or more.
pub(super) fn is_shortened(cell: &[u8]) -> bool {
    match cell.strip_prefix(b"-").unwrap_or(cell) {
        [_, b'.', fraction @ .., b'E', b'+', tens, units] => {
            matches!(fraction, [_, _, _, b'1'..=b'9'] | [_, _, _, _, b'1'..=b'9']) && [*tens, *units] >= *b"11"
        }
        _ => false,
    }
}
