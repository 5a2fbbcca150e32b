//! Reads the files that parameters name.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use crate::animation::keyframes::{self, Keyframes, Problem};
use crate::animation::keyframes_file;
use crate::formula::{self, Formula};
use crate::warp::map::{DisplacementMap, MapError};

/// Whether a map that other settings in this process have decoded will do, if its file seems unchanged.
#[derive(Clone, Copy)]
pub enum Reuse {
    /// So that an editor's timeline decodes a map once.
    Allowed,
    /// For a map that is set again while playing, and may have been rewritten within one tick of the clock.
    Never,
}

/// Enough of it to show whether it has more than `max_bytes` as UTF-8.
pub fn read_text(path: &Path, max_bytes: usize) -> std::io::Result<String> {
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

pub fn read_formula(path: &Path) -> Result<Formula, String> {
    let name = path.display();
    let text = read_text(path, formula::MAX_BYTES);
    let text = text.map_err(|error| format!("Cannot read the formula \"{name}\": {error}"))?;
    (text.parse()).map_err(|error| format!("Bad formula in \"{name}\", {error}"))
}

pub fn read_keyframes(path: &Path) -> Result<Keyframes, String> {
    let name = path.display();
    let text = read_text(path, keyframes::MAX_BYTES);
    let text = text.map_err(|error| format!("Cannot read the keyframes \"{name}\": {error}"))?;
    keyframes_file::parse(&text).map_err(|(line, error)| {
        let hint = match error.problem {
            Problem::NotAKey => "; a table needs a column called time",
            _ => "",
        };
        let (part, problem) = (error.part, error.problem);
        format!("Bad keyframes in \"{name}\", line {line}, at \"{part}\": {problem}{hint}")
    })
}

pub fn read_map(path: &Path, reuse: Reuse) -> Result<Arc<DisplacementMap>, String> {
    match reuse {
        Reuse::Allowed => shared_map(path),
        Reuse::Never => DisplacementMap::load(path).map(Arc::new),
    }
    .map_err(|error| error.to_string())
}

/// A file's name, its true place, its length, and when it was last changed.
type Version = (PathBuf, PathBuf, u64, SystemTime);

static IN_USE: Mutex<Vec<(Version, Weak<DisplacementMap>)>> = Mutex::new(Vec::new());

fn version(path: &Path) -> Option<Version> {
    let file = path.metadata().ok()?;
    Some((
        path.into(),
        path.canonicalize().ok()?,
        file.len(),
        file.modified().ok()?,
    ))
}

fn shared_map(path: &Path) -> Result<Arc<DisplacementMap>, MapError> {
    let version = version(path);
    let found = {
        let mut in_use = IN_USE.lock().unwrap();
        in_use.retain(|(_, map)| map.strong_count() > 0);
        in_use
            .iter()
            .find(|(own, _)| Some(own) == version.as_ref())
            .and_then(|(_, map)| map.upgrade())
    };
    found.map_or_else(
        || {
            let map = Arc::new(DisplacementMap::load(path)?);
            IN_USE
                .lock()
                .unwrap()
                .extend(version.map(|version| (version, Arc::downgrade(&map))));
            Ok(map)
        },
        Ok,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_in_use_is_shared_until_its_file_changes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("map.png");
        image::GrayImage::new(2, 2).save(&path).unwrap();
        let first = shared_map(&path).unwrap();
        assert!(Arc::ptr_eq(&first, &shared_map(&path).unwrap()));
        image::GrayImage::new(300, 200).save(&path).unwrap();
        assert_eq!(shared_map(&path).unwrap().size, [300, 200]);
    }
}
