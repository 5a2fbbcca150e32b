//! Reads the files that parameters name.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use super::error::SettingsError;
use super::table::Param;
use crate::animation::keyframes::{self, Keyframes};
use crate::animation::keyframes_error::Problem;
use crate::animation::trajectory::Trajectory;
use crate::animation::{keyframes_file, table};
use crate::formula::{self, Formula};
use crate::raster::{Still, StillError};

/// Whether a picture that other settings in this process have decoded will do, if its file seems unchanged.
#[derive(Clone, Copy)]
pub enum Reuse {
    /// So that an editor's timeline decodes a map once.
    Allowed,
    /// For a picture that is set again while playing, and may have been rewritten within one tick of the clock.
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

pub fn read_trajectory(path: &Path) -> Result<Trajectory, String> {
    let name = path.display();
    let text = read_text(path, table::MAX_BYTES);
    let text = text.map_err(|error| format!("Cannot read the follow-file \"{name}\": {error}"))?;
    (text.parse()).map_err(|error| format!("Bad follow-file \"{name}\", {error}"))
}

/// For `param`, which is the mask or the map.
pub fn read_still(param: &Param, path: &Path, reuse: Reuse) -> Result<Arc<Still>, SettingsError> {
    let still = match reuse {
        Reuse::Allowed => shared_still(path),
        Reuse::Never => Still::load(path).map(Arc::new),
    };
    still.map_err(|error| {
        let what = param.name.replace('-', " ");
        let message = format!("Cannot use the {what} \"{}\": {error}", path.display());
        match error.may_be_video() {
            true => SettingsError::NotAStill(format!(
                "{message}. For a video, use the element screenwarpmap"
            )),
            false => SettingsError::File(message),
        }
    })
}

/// A file's name, its true place, its length, and when it was last changed.
type Version = (PathBuf, PathBuf, u64, SystemTime);

static IN_USE: Mutex<Vec<(Version, Weak<Still>)>> = Mutex::new(Vec::new());

fn version(path: &Path) -> Option<Version> {
    let file = path.metadata().ok()?;
    Some((
        path.into(),
        path.canonicalize().ok()?,
        file.len(),
        file.modified().ok()?,
    ))
}

fn shared_still(path: &Path) -> Result<Arc<Still>, StillError> {
    let version = version(path);
    let found = {
        let mut in_use = IN_USE.lock().unwrap();
        in_use.retain(|(_, still)| still.strong_count() > 0);
        in_use
            .iter()
            .find(|(cached, _)| Some(cached) == version.as_ref())
            .and_then(|(_, still)| still.upgrade())
    };
    found.map_or_else(
        || {
            let still = Arc::new(Still::load(path)?);
            IN_USE
                .lock()
                .unwrap()
                .extend(version.map(|version| (version, Arc::downgrade(&still))));
            Ok(still)
        },
        Ok,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::choices::MapType;

    #[test]
    fn a_map_in_use_is_shared_until_its_file_changes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("map.png");
        image::GrayImage::new(2, 2).save(&path).unwrap();
        let first = shared_still(&path).unwrap();
        assert!(Arc::ptr_eq(&first, &shared_still(&path).unwrap()));
        image::GrayImage::new(300, 200).save(&path).unwrap();
        assert_eq!(
            shared_still(&path).unwrap().map(MapType::St).size,
            [300, 200]
        );
    }
}
