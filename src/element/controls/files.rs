//! The properties that name a file, and reading those files.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::maps;
use crate::warp::formula::{self, Formula};
use crate::warp::map::DisplacementMap;

#[derive(Clone, Copy, Debug)]
pub enum File {
    Map,
    Formula,
}

/// What has been read from a file, or `None` once no file is named.
pub enum Content {
    Map(Option<Arc<DisplacementMap>>),
    Formula(Option<Arc<Formula>>),
}

impl File {
    pub const ALL: [Self; 2] = [Self::Map, Self::Formula];

    pub fn nothing(self) -> Content {
        match self {
            Self::Map => Content::Map(None),
            Self::Formula => Content::Formula(None),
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
