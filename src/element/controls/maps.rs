//! Lets elements share a decoded map, so that a batch or a timeline decodes it once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use screenwarp_engine::warp::map::{DisplacementMap, MapError};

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

/// The same map as another element has, if the file is unchanged.
pub fn shared(path: &Path) -> Result<Arc<DisplacementMap>, MapError> {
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
        let first = shared(&path).unwrap();
        assert!(Arc::ptr_eq(&first, &shared(&path).unwrap()));
        image::GrayImage::new(300, 200).save(&path).unwrap();
        assert_eq!(shared(&path).unwrap().size, [300, 200]);
    }
}
