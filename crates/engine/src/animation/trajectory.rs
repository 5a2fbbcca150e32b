//! A subject's way through a clip, from a tracker's table.

use std::str::FromStr;

use super::follow::Subject;
use super::key_time::Time;
use super::keyframes_error::Problem;
use super::table::{self, Row, Table, begins_with_number};
use super::time::seconds;

/// The names of the columns that place the subject.
const VALUES: [&[&str]; 4] = [&["x"], &["y"], &["w", "width"], &["h", "height"]];

/// No number may be further from 0.
const MAX_NUMBER: f64 = 1e9;

#[derive(Debug)]
pub struct Trajectory {
    /// Whether its keys are the numbers of frames, rather than seconds.
    pub counts_frames: bool,
    /// Never empty, and their keys rise.
    rows: Vec<(f64, Subject)>,
}

#[derive(Debug, thiserror::Error)]
#[error("line {0}: {1}")]
pub struct TrajectoryError(usize, String);

impl Trajectory {
    /// It goes in a straight line between rows, and stands still before the first and after the last.
    pub fn at(&self, key: f64) -> Subject {
        let next = self.rows.partition_point(|row| row.0 <= key);
        match (self.rows[next.saturating_sub(1)], self.rows.get(next)) {
            ((start, from), Some(&(end, to))) if next > 0 => {
                from.towards(to, (key - start) / (end - start))
            }
            ((_, nearest), _) => nearest,
        }
    }
}

impl FromStr for Trajectory {
    type Err = TrajectoryError;

    fn from_str(text: &str) -> Result<Self, TrajectoryError> {
        if text.len() > table::MAX_BYTES {
            return Err(TrajectoryError(1, Problem::TooLong.to_string()));
        }
        let text = table::with_plain_line_ends(text);
        let table = Table::find(
            &text,
            |cell| is_one_of(cell, &["frame", "time"]),
            |cell| is_one_of(cell, VALUES[0]),
        );
        let table = table.ok_or_else(|| {
            TrajectoryError(
                1,
                "it needs a header such as frame,x,y,w,h or time,x,y".into(),
            )
        })?;
        let (mut columns, mut rows) = (None, Vec::<(f64, Subject)>::new());
        for row in table.rows() {
            let error = |message| TrajectoryError(row.line, message);
            if row.open_cell().is_some() {
                return Err(error(Problem::OpenQuote.to_string()));
            }
            let Some(columns) = &columns else {
                columns = Some(Columns::new(&row).map_err(error)?);
                continue;
            };
            match (columns.read(&row, &table).map_err(error)?, rows.last()) {
                (Some((key, _)), Some(last)) if key <= last.0 => {
                    return Err(error(format!(
                        "{key} does not come after {}; a table holds one subject, in order",
                        last.0
                    )));
                }
                (found, _) => rows.extend(found),
            }
        }
        match columns.filter(|_| !rows.is_empty()) {
            Some(columns) => Ok(Self {
                counts_frames: columns.counts_frames,
                rows,
            }),
            None => Err(TrajectoryError(
                table.header_line,
                "no row below this header has a position".into(),
            )),
        }
    }
}

fn is_one_of(cell: &str, names: &[&str]) -> bool {
    names.iter().any(|name| cell.eq_ignore_ascii_case(name))
}

/// Where the header has what is needed.
struct Columns {
    count: usize,
    counts_frames: bool,
    key: usize,
    /// x and y, and the width and height of a box.
    values: Vec<usize>,
}

impl Columns {
    fn new(header: &Row) -> Result<Self, String> {
        let find = |names: &[&str]| header.cells().position(|cell| is_one_of(cell, names));
        let missing = |name: &str| format!("the header has no column called {name}");
        let found = VALUES.map(find);
        let needed = if found[2].or(found[3]).is_some() {
            4
        } else {
            2
        };
        let values = (0..needed)
            .map(|index| found[index].ok_or_else(|| missing(&VALUES[index].join(" or "))));
        Ok(Self {
            count: header.cells().count(),
            counts_frames: find(&["frame"]).is_some(),
            key: find(&["frame"])
                .or(find(&["time"]))
                .ok_or_else(|| missing("frame or time"))?,
            values: values.collect::<Result<_, _>>()?,
        })
    }

    /// `None` for a row in which the tracker has lost its subject, or for a remark.
    fn read(&self, row: &Row, table: &Table) -> Result<Option<(f64, Subject)>, String> {
        let cell = |index| row.cells().nth(index).unwrap_or_default();
        let number = |index| match table.number(cell(index)).parse::<f64>() {
            Ok(number) if number.abs() <= MAX_NUMBER => Ok(number),
            _ if cell(index).is_empty() => Err(format!("cell {} is empty", index + 1)),
            _ => Err(format!(
                "\"{}\" is not a number within ±{MAX_NUMBER}",
                cell(index)
            )),
        };
        if row.cells().skip(self.count).any(begins_with_number) {
            return Err(Problem::NoColumn.to_string());
        }
        let key = match (self.counts_frames, table.number(cell(self.key)).parse()) {
            (false, Ok(Time::FromStart(time))) => Ok(seconds(time)),
            _ => number(self.key),
        };
        if !self
            .values
            .iter()
            .any(|&index| begins_with_number(cell(index)))
        {
            let pieces = cell(0).split([',', ';', '\t', ' ', '|']);
            return match pieces.filter(|piece| begins_with_number(piece)).count() {
                3.. => Err(Problem::OtherDelimiter(table.delimiter).to_string()),
                _ => Ok(None),
            };
        }
        let values =
            Result::<Vec<_>, _>::from_iter(self.values.iter().map(|&index| number(index)))?;
        let subject = match values[..] {
            // OpenCV's trackers give this when they fail.
            [_, _, 0.0, 0.0] => return Ok(None),
            [_, _, width, height] if width.min(height) < 0.0 => {
                return Err("a box cannot have a negative side".into());
            }
            [x, y, width, height] => Subject::in_box([x, y], [width, height]),
            _ => Subject {
                middle: [values[0], values[1]],
                size: None,
            },
        };
        Ok(Some((key?, subject)))
    }
}
