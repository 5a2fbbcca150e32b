//! The properties that name a file, and reading those files.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::maps;
use screenwarp_engine::animation::keyframes::{self, Keyframes, Problem};
use screenwarp_engine::animation::keyframes_file;
use screenwarp_engine::formula::{self, Formula};
use screenwarp_engine::warp::map::DisplacementMap;

#[derive(Clone, Copy, Debug)]
pub enum File {
    Map,
    Formula,
    Keyframes,
}

/// What has been read from a file, or `None` once no file is named.
pub enum Content {
    Map(Option<Arc<DisplacementMap>>),
    Formula(Option<Arc<Formula>>),
    Keyframes(Option<Arc<Keyframes>>),
}

impl File {
    pub const ALL: [Self; 3] = [Self::Map, Self::Formula, Self::Keyframes];

    pub fn nothing(self) -> Content {
        match self {
            Self::Map => Content::Map(None),
            Self::Formula => Content::Formula(None),
            Self::Keyframes => Content::Keyframes(None),
        }
    }

    pub fn read(self, path: &Path, is_playing: bool) -> Result<Content, String> {
        match self {
            Self::Map => {
                // One that is set again while playing may have been rewritten within one tick of the clock.
                let map = match is_playing {
                    true => DisplacementMap::load(path).map(Arc::new),
                    false => maps::shared(path),
                };
                Ok(Content::Map(Some(map.map_err(|error| error.to_string())?)))
            }
            Self::Formula => {
                let name = path.display();
                let text = text(path, formula::MAX_BYTES);
                let text =
                    text.map_err(|error| format!("Cannot read the formula \"{name}\": {error}"))?;
                let formula = text
                    .parse()
                    .map_err(|error| format!("Bad formula in \"{name}\", {error}"))?;
                Ok(Content::Formula(Some(Arc::new(formula))))
            }
            Self::Keyframes => {
                let name = path.display();
                let text = text(path, keyframes::MAX_BYTES);
                let text =
                    text.map_err(|error| format!("Cannot read the keyframes \"{name}\": {error}"))?;
                let keyframes = keyframes_file::parse(&text).map_err(|(line, error)| {
                    let is_no_key = matches!(error.problem, Problem::NotAKey);
                    let hint = if is_no_key {
                        "; a table needs a column called time"
                    } else {
                        ""
                    };
                    format!(
                        "Bad keyframes in \"{name}\", line {line}, at \"{}\": {}{hint}",
                        error.part, error.problem
                    )
                })?;
                Ok(Content::Keyframes(Some(Arc::new(keyframes))))
            }
        }
    }
}

/// Enough of it to show whether it has more than `max_bytes` as UTF-8.
fn text(path: &Path, max_bytes: usize) -> std::io::Result<String> {
    // Opening a pipe or a terminal could block for ever.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(2 * max_bytes as u64 + 4)
        .read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}
