//! Keyframes from a file: their text over several lines, or a table as a spreadsheet saves it.

use super::keyframes::{self, Keyframes, KeyframesError, Problem, Time};
use crate::params::table::Param;

const DELIMITERS: [char; 3] = [',', ';', '\t'];

/// An error comes with the number of its line.
pub fn parse(text: &str) -> Result<Keyframes, (usize, KeyframesError)> {
    if text.len() > keyframes::MAX_BYTES {
        return Err((1, Problem::TooLong.at(text)));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let keyframes = match find_header(&text) {
        Some((skipped, delimiter)) => {
            let table = text.splitn(skipped + 1, '\n').last().unwrap_or_default();
            read_table(table, delimiter).map_err(|(line, error)| (skipped + line, error))
        }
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
    cell.trim()
        .trim_matches('"')
        .trim()
        .eq_ignore_ascii_case("time")
}

/// The lines above it, and its delimiter. A title can have the word too, but hardly a track's name.
fn find_header(text: &str) -> Option<(usize, char)> {
    let lines = text.lines().enumerate();
    let mut candidates = lines
        .flat_map(|(index, line)| DELIMITERS.map(|delimiter| (index, line, delimiter)))
        .filter(|&(_, line, delimiter)| {
            line.contains(delimiter) && line.split(delimiter).any(is_time)
        });
    let names_track = |&(_, line, delimiter): &(usize, &str, char)| {
        (line.split(delimiter))
            .any(|cell| keyframes::animated_param(cell.trim().trim_matches('"')).is_some())
    };
    let (index, _, delimiter) = candidates
        .clone()
        .find(names_track)
        .or_else(|| candidates.next())?;
    Some((index, delimiter))
}

/// What a column holds.
enum Column {
    Time,
    Track(usize),
    /// Such as the index that pandas and R write.
    Nameless,
    /// Remarks, unless a cell shows that the name is a mistyped track's.
    Unknown(String),
}

fn read_table(text: &str, delimiter: char) -> Result<Keyframes, (usize, KeyframesError)> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(delimiter as u8)
        .has_headers(false)
        .flexible(true);
    let (mut keyframes, mut columns) = (Keyframes::default(), Vec::new());
    let has_open_quote = text.matches('"').count() % 2 == 1;
    // Text in memory, in rows of any length, gives no errors.
    for row in reader.from_reader(text.as_bytes()).records().flatten() {
        let open_cell = row
            .iter()
            .find(|cell| has_open_quote && cell.trim().contains('\n'));
        let result = match columns.is_empty() {
            _ if open_cell.is_some() => Err(Problem::OpenQuote.at(open_cell.unwrap_or_default())),
            true => read_header(&row, &mut keyframes).map(|found| columns = found),
            false => read_row(&row, &columns, delimiter, &mut keyframes),
        };
        result.map_err(|error| match (&error.problem, row.position()) {
            (Problem::UnknownTrack, _) | (_, None) => (1, error),
            (_, Some(position)) => (line_of(position, text), error),
        })?;
    }
    keyframes.tracks.retain(|track| !track.keys.is_empty());
    Ok(keyframes)
}

/// A row's position is that of any empty lines before it.
fn line_of(position: &csv::Position, text: &str) -> usize {
    let rest = text.bytes().skip(position.byte() as usize);
    position.line() as usize + rest.take_while(|&byte| byte == b'\n').count()
}

fn read_header(
    row: &csv::StringRecord,
    keyframes: &mut Keyframes,
) -> Result<Vec<Column>, KeyframesError> {
    let mut has_time = false;
    let column = |cell: &str| match cell.trim().trim_matches('"') {
        "" => Ok(Column::Nameless),
        name if is_time(name) && !std::mem::replace(&mut has_time, true) => Ok(Column::Time),
        name if keyframes::animated_param(name).is_none()
            && Param::find(&name.to_lowercase().replace(['_', ' '], "-")).is_none() =>
        {
            Ok(Column::Unknown(name.into()))
        }
        name => keyframes.open_track(Some(name)).map(Column::Track),
    };
    row.iter().map(column).collect()
}

fn read_row(
    row: &csv::StringRecord,
    columns: &[Column],
    delimiter: char,
    keyframes: &mut Keyframes,
) -> Result<(), KeyframesError> {
    let number = |cell: &str| {
        // Where commas part the cells, one before three digits is more likely to mark thousands.
        let marks_thousands = delimiter == ','
            && cell
                .split_once(',')
                .is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0");
        if marks_thousands {
            cell.into()
        } else {
            cell.replace(',', ".")
        }
    };
    // R writes NA for an empty cell.
    let cells = (row
        .iter()
        .map(|cell| cell.trim().trim_matches('"'))
        .enumerate())
    .filter(|(_, cell)| !matches!(*cell, "" | "NA"))
    .map(|(index, cell)| (columns.get(index), cell));
    let time = cells
        .clone()
        .find(|(column, _)| matches!(column, Some(Column::Time)));
    let time = number(time.map_or("", |(_, cell)| cell));
    // Where a row has no delimiter, a comma may be another one rather than a decimal mark.
    let has_time = row.len() > 1 && time.parse::<Time>().is_ok();
    let has_keys = cells
        .clone()
        .any(|(column, _)| matches!(column, Some(Column::Track(_))));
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
        return Err(Problem::OtherDelimiter(delimiter).at(cell));
    }
    for (column, cell) in cells {
        match column {
            Some(Column::Track(track)) => {
                keyframes.add_key(*track, &format!("{time}={}", number(cell)))?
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

fn begins_with_number(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['+', '-', '.', ',']);
    digits.starts_with(|c: char| c.is_ascii_digit())
}
