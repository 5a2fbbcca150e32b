//! An output file that has its name only once it is complete.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use file_id::FileId;
use tempfile::TempPath;

use crate::usage;

pub const TEMPORARY_SUFFIX: &str = ".part";

/// Dropping it removes what has been written.
pub struct Destination {
    temporary: TempPath,
    name: PathBuf,
    force: bool,
}

impl Destination {
    pub fn check(name: &Path, force: bool) -> Result<()> {
        if name.symlink_metadata().is_ok() {
            ensure!(force, "{} exists; --force replaces it", name.display());
            ensure!(
                name.is_file() || !name.exists(),
                "{} is not a regular file",
                name.display()
            );
        }
        Ok(())
    }

    pub fn create(name: &Path, force: bool) -> Result<(Self, File)> {
        Self::check(name, force)?;
        let folder = folder_of(name);
        let mut builder = tempfile::Builder::new();
        builder.prefix(".screenwarp-").suffix(TEMPORARY_SUFFIX);
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let temporary = std::fs::create_dir_all(folder).and_then(|()| builder.tempfile_in(folder));
        let (file, temporary) = temporary
            .with_context(|| format!("cannot write in {}", folder.display()))?
            .into_parts();
        // A private file stays private. Not every file system can say so.
        let _ = name
            .metadata()
            .and_then(|old| file.set_permissions(old.permissions()));
        Ok((
            Self {
                temporary,
                name: name.into(),
                force,
            },
            file,
        ))
    }

    pub fn commit(self) -> Result<()> {
        let cannot = || format!("cannot write {}", self.name.display());
        File::open(&self.temporary)
            .and_then(|file| file.sync_all())
            .with_context(cannot)?;
        let renamed = match self.force {
            true => self.temporary.persist(&self.name),
            false => self.temporary.persist_noclobber(&self.name),
        };
        renamed
            .map_err(|failure| failure.error)
            .with_context(cannot)
    }

    /// Keeps what has been written under a name of its own, and returns that.
    pub fn set_aside(mut self) -> PathBuf {
        for number in 1..100 {
            let mut name = self.name.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-partial-{number}."));
            name.push(self.name.extension().unwrap_or_default());
            let name = self.name.with_file_name(name);
            match self.temporary.persist_noclobber(&name) {
                Ok(()) => return name,
                Err(failure) => self.temporary = failure.path,
            }
        }
        self.temporary.disable_cleanup(true);
        self.temporary.to_path_buf()
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// The one name of `file`'s place, once the folders on the way to it have been created.
pub fn resolve(file: &Path) -> PathBuf {
    let mut folder = std::env::current_dir().unwrap_or_default();
    for part in folder_of(file).components() {
        match part {
            Component::ParentDir => drop(folder.pop()),
            part => folder.push(part),
        }
        folder = folder.canonicalize().unwrap_or(folder);
    }
    folder.join(file.file_name().unwrap_or_default())
}

/// The same for all names of one file or folder, through links of either kind too.
pub fn identity(path: &Path) -> Option<FileId> {
    file_id::get_file_id(path).ok()
}

pub fn refuse_inputs(outputs: &[PathBuf], inputs: &[PathBuf]) -> Result<()> {
    let inputs: HashMap<_, _> = inputs.iter().map(|path| (identity(path), path)).collect();
    for output in outputs {
        if let Some(input) = identity(&resolve(output)).and_then(|id| inputs.get(&Some(id))) {
            let (output, input) = (output.display(), input.display());
            return Err(usage!("{output} would be written over the input {input}"));
        }
    }
    Ok(())
}
