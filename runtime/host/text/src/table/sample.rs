//! The first rows of a table, and the delimiter that they show.

use super::head::has_names;
use super::rows::{Row, Rows};
use crate::error::Cause;

/// A comma comes last, because the others are used where numbers have commas in them.
const DELIMITERS: [u8; 4] = *b"\t;|,";

/// Room for a hundred titles, the header and some data.
const MAX_ROWS: usize = 128;

/// Long rows end the sample early, once there are a few.
const MAX_BYTES: usize = 1 << 20;
const MIN_ROWS: usize = 8;

pub(super) struct Sample {
    pub delimiter: u8,
    /// None is blank.
    pub rows: Vec<Row>,
    /// Why no more could be read.
    pub flaw: Option<Cause>,
}

impl Sample {
    /// Takes the first delimiter that shows the chosen names, and then cuts all rows alike, or else most rows.
    pub fn take(rows: &mut Rows, names: &[String]) -> Result<Self, Cause> {
        let mut samples =
            DELIMITERS.into_iter().map(|delimiter| Self::read(rows, delimiter)).collect::<Result<Vec<_>, _>>()?;
        let fitness = |sample: &Self| {
            let header = sample.rows.iter().position(|row| !names.is_empty() && has_names(row, names));
            // Titles, which have no delimiter, may outnumber the rows of a short table.
            let start = header.or_else(|| sample.rows.iter().position(|row| row.len() > 1));
            let table = &sample.rows[start.unwrap_or(0)..];
            let cuts_most = 2 * table.iter().filter(|row| row.len() > 1).count() > table.len();
            let is_even = sample.rows.iter().all(|row| row.len() == sample.rows[0].len());
            (header.is_some(), cuts_most, cuts_most && is_even, !cuts_most && sample.delimiter == b',')
        };
        let best = (0..samples.len()).rev().max_by_key(|&index| fitness(&samples[index]));
        let sample = samples.swap_remove(best.expect("there are delimiters"));
        if sample.rows.first().is_some_and(|row| row.text().contains(&0)) { Err(Cause::NotText) } else { Ok(sample) }
    }

    fn read(rows: &mut Rows, delimiter: u8) -> Result<Self, Cause> {
        rows.go_to(0, delimiter)?;
        let (mut sample, mut bytes) = (Self { delimiter, rows: Vec::new(), flaw: None }, 0);
        while sample.rows.len() < if bytes > MAX_BYTES { MIN_ROWS } else { MAX_ROWS } {
            match rows.advance() {
                Ok(true) if rows.current.is_blank() => {}
                Ok(true) => {
                    bytes += rows.current.text().len() + rows.current.len();
                    sample.rows.push(rows.current.clone());
                }
                end => return Ok(Self { flaw: end.err(), ..sample }),
            }
        }
        Ok(sample)
    }
}
