//! Keyframes from a file: their text over several lines, or a table as a spreadsheet saves it.

use super::key_time::Time;
use super::keyframes::{self, Keyframes};
use super::keyframes_error::{KeyframesError, Problem};
use super::table::{self, Row, Table, begins_with_number};
use crate::params::table::Param;

/// An error comes with the number of its line.
pub fn parse(text: &str) -> Result<Keyframes, (usize, KeyframesError)> {
    if text.len() > keyframes::MAX_BYTES {
        return Err((1, Problem::TooLong.at(text)));
    }
    let text = table::with_plain_line_ends(text);
    let keyframes = match Table::find(&text, is_time, |cell| {
        keyframes::animated_param(cell).is_some()
    }) {
        Some(table) => read_table(&table),
        None => read_lines(&text),
    }?;
    match keyframes.tracks.is_empty() {
        true => Err((
            1,
            Problem::NoKeys.at(text.lines().next().unwrap_or_default()),
        )),
        false => Ok(keyframes),
    }
}

/// A track goes on from line to line, until a semicolon or the name of another.
fn read_lines(text: &str) -> Result<Keyframes, (usize, KeyframesError)> {
    let (mut keyframes, mut is_open, mut last_opened) = (Keyframes::default(), false, (1, ""));
    let check = |keyframes: &Keyframes, (number, name)| match keyframes.tracks.last() {
        Some(track) if track.keys.is_empty() => Err((number, Problem::NoKeys.at(name))),
        _ => Ok(()),
    };
    for (number, line) in (1..).zip(text.lines()) {
        for (index, piece) in line.split(';').enumerate() {
            let (name, keys) = keyframes::split_name(piece);
            is_open &= index == 0 && name.is_none();
            if !is_open && !piece.trim().is_empty() {
                check(&keyframes, last_opened)?;
                keyframes
                    .open_track(name)
                    .map_err(|error| (number, error))?;
                (is_open, last_opened) = (true, (number, piece));
            }
            for key in keyframes::pieces(keys, ',') {
                keyframes
                    .add_key(keyframes.tracks.len() - 1, key)
                    .map_err(|error| (number, error))?;
            }
        }
    }
    check(&keyframes, last_opened).map(|()| keyframes)
}

fn is_time(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("time")
}

/// What a column holds.
enum Column {
    Time,
    KeyframeTrack(usize),
    /// Such as the index that pandas and R write.
    Nameless,
    /// Remarks, unless a cell shows that the name is a mistyped track's.
    Unknown(String),
}

fn read_table(table: &Table) -> Result<Keyframes, (usize, KeyframesError)> {
    let (mut keyframes, mut columns) = (Keyframes::default(), Vec::new());
    for row in table.rows() {
        let result = match row.open_cell() {
            Some(cell) => Err(Problem::OpenQuote.at(cell)),
            None if columns.is_empty() => {
                read_header(&row, &mut keyframes).map(|found| columns = found)
            }
            None => read_row(&row, &columns, table, &mut keyframes),
        };
        result.map_err(|error| match error.problem {
            Problem::UnknownTrack => (table.header_line, error),
            _ => (row.line, error),
        })?;
    }
    keyframes.tracks.retain(|track| !track.keys.is_empty());
    Ok(keyframes)
}

fn read_header(row: &Row, keyframes: &mut Keyframes) -> Result<Vec<Column>, KeyframesError> {
    let mut has_time = false;
    let column = |cell: &str| match cell {
        "" => Ok(Column::Nameless),
        name if is_time(name) && !std::mem::replace(&mut has_time, true) => Ok(Column::Time),
        name if keyframes::animated_param(name).is_none()
            && Param::find(&name.to_lowercase().replace(['_', ' '], "-")).is_none() =>
        {
            Ok(Column::Unknown(name.into()))
        }
        name => keyframes.open_track(Some(name)).map(Column::KeyframeTrack),
    };
    row.cells().map(column).collect()
}

fn read_row(
    row: &Row,
    columns: &[Column],
    table: &Table,
    keyframes: &mut Keyframes,
) -> Result<(), KeyframesError> {
    // R writes NA for an empty cell.
    let cells = (row.cells().enumerate())
        .filter(|(_, cell)| !matches!(*cell, "" | "NA"))
        .map(|(index, cell)| (columns.get(index), cell));
    let time = cells
        .clone()
        .find(|(column, _)| matches!(column, Some(Column::Time)));
    let time = table.number(time.map_or("", |(_, cell)| cell));
    // Where a row has no delimiter, a comma may be another one rather than a decimal mark.
    let has_time = row.cells().count() > 1 && time.parse::<Time>().is_ok();
    let has_keys = cells
        .clone()
        .any(|(column, _)| matches!(column, Some(Column::KeyframeTrack(_))));
    let is_several = |(column, cell): &(Option<&Column>, &str)| {
        let pieces = cell.split(|c: char| c.is_whitespace() || ",;|=".contains(c));
        let is_bad_time = matches!(column, Some(Column::Time))
            && begins_with_number(cell)
            && time.parse::<Time>().is_err();
        is_bad_time
            || pieces
                .filter(|piece| piece.parse::<Time>().is_ok() || begins_with_number(piece))
                .count()
                > 1
    };
    if let (Some((_, cell)), false) = (cells.clone().find(is_several), has_time || has_keys) {
        return Err(Problem::OtherDelimiter(table.delimiter).at(cell));
    }
    for (column, cell) in cells {
        match column {
            Some(Column::KeyframeTrack(track)) => {
                keyframes.add_key(*track, &format!("{time}={}", table.number(cell)))?
            }
            Some(Column::Unknown(name)) if begins_with_number(cell) => {
                return Err(Problem::UnknownTrack.at(name));
            }
            None if begins_with_number(cell) => return Err(Problem::NoColumn.at(cell)),
            _ => {}
        }
    }
    Ok(())
}
