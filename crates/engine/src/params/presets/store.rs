//! Where presets are found, and where the user's own are saved.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::key_file::{Entries, KeyFile};
use super::preset::{self, META, Preset};
use crate::params::error::SettingsError;
use crate::params::files::read_text;

const OWNER: &str = "GstScreenWarp";
const FILE_NAME: &str = "GstScreenWarp.prs";
/// Within a folder of data.
const FOLDER: &str = "gstreamer-1.0/presets";
const HEADER: &str = "_presets_";
/// Escapes make the longest keyframes about twice as long.
const MAX_BYTES: usize = 256 << 20;

/// Files are read anew for each call, as other programs change them. The default store has only the
/// built-in presets.
#[derive(Clone, Debug, Default)]
pub struct PresetStore {
    /// The folder that presets are saved in. Its presets win over all others.
    pub user_folder: Option<PathBuf>,
    /// The first that has a name wins, and the built-in presets come last.
    pub other_folders: Vec<PathBuf>,
}

impl PresetStore {
    /// GStreamer's places: the user's data, `GST_PRESET_PATH`, and the system's data.
    pub fn standard() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let paths = |name| Vec::from_iter(variable(name).iter().flat_map(env::split_paths));
        let own_data =
            variable("XDG_DATA_HOME")
                .map(PathBuf::from)
                .or_else(|| match cfg!(windows) {
                    true => variable("LOCALAPPDATA").map(PathBuf::from),
                    false => Some(env::home_dir()?.join(".local/share")),
                });
        let mut store = Self {
            user_folder: own_data.map(|data| data.join(FOLDER)),
            other_folders: paths("GST_PRESET_PATH"),
        };
        let usual = ["/usr/local/share", "/usr/share"].map(PathBuf::from);
        for data in paths("XDG_DATA_DIRS").into_iter().chain(usual) {
            store.add_data_folder(&data);
        }
        store
    }

    /// For a folder such as `/usr/share`.
    pub fn add_data_folder(&mut self, data: &Path) {
        let folder = data.join(FOLDER);
        if !self.other_folders.contains(&folder) {
            self.other_folders.push(folder);
        }
    }

    pub fn user_file(&self) -> Result<PathBuf, SettingsError> {
        let path = self
            .user_folder
            .as_ref()
            .map(|folder| folder.join(FILE_NAME));
        path.ok_or_else(|| SettingsError::File("There is no home folder to save presets in".into()))
    }

    fn files(&self) -> impl Iterator<Item = Result<KeyFile, SettingsError>> {
        let folders = self.user_folder.iter().chain(&self.other_folders);
        let built_in = std::iter::once_with(|| {
            KeyFile::parse(include_str!("built_in.prs")).map_err(SettingsError::File)
        });
        folders
            .map(|folder| read(&folder.join(FILE_NAME)))
            .chain(built_in)
    }

    /// Fails if the user's own file is damaged, and else returns the errors of other damaged files.
    pub fn check(&self) -> Result<Vec<SettingsError>, SettingsError> {
        if let Ok(path) = self.user_file() {
            read(&path)?;
        }
        Ok(self.files().filter_map(Result::err).collect())
    }

    /// In alphabetical order.
    pub fn names(&self) -> Vec<String> {
        let groups = |file: KeyFile| Vec::from_iter(file.groups().map(String::from));
        let mut names = Vec::from_iter(self.files().flatten().flat_map(groups));
        names.retain(|name| Self::check_name(name).is_ok());
        names.sort();
        names.dedup();
        names
    }

    /// Names are groups of a key file, in which GStreamer keeps those with an underscore for itself.
    pub fn check_name(name: &str) -> Result<(), SettingsError> {
        let has_bad_character = name.contains(|c: char| c.is_control() || "[]".contains(c));
        match name.is_empty() || name.starts_with('_') || has_bad_character {
            true => Err(SettingsError::Invalid(
                "a name cannot be empty, start with _, or hold brackets or control characters"
                    .into(),
            )),
            false => Ok(()),
        }
    }

    /// Returns a preset's entries, and the errors of the damaged files that might have had that name first.
    fn find(&self, name: &str) -> Result<(Entries, Vec<String>), SettingsError> {
        let mut damage = Vec::new();
        for file in self.files().filter(|_| Self::check_name(name).is_ok()) {
            match file.map(|file| file.entries(name)) {
                Ok(Some(entries)) => return Ok((entries, damage)),
                Ok(None) => {}
                Err(error) => damage.push(error.to_string()),
            }
        }
        let names = self.names().join(", ");
        damage.insert(
            0,
            format!("There is no preset \"{name}\"; the presets are {names}"),
        );
        Err(SettingsError::Invalid(damage.join(". ")))
    }

    pub fn load(&self, name: &str) -> Result<Preset, SettingsError> {
        let (entries, damage) = self.find(name)?;
        let mut preset = Preset::from_entries(name, &entries);
        preset.warnings.extend(damage);
        Ok(preset)
    }

    /// `tag` is such as `comment`.
    pub fn meta(&self, name: &str, tag: &str) -> Option<String> {
        let mut entries = self.find(name).ok()?.0.into_iter();
        entries.find_map(|(key, value)| (key.strip_prefix(META) == Some(tag)).then_some(value))
    }

    /// The comment and other tags of a saved preset that it replaces stay.
    pub fn save(&self, name: &str, preset: &Preset) -> Result<(), SettingsError> {
        Self::check_name(name)?;
        self.edit(|file| {
            let mut entries = file.entries(name).unwrap_or_default();
            entries.retain(|(key, _)| key.starts_with(META) && !preset::is_structural(key));
            entries.extend(preset.to_entries());
            file.insert(name, &entries);
            Ok(())
        })
    }

    /// `None` removes the tag. A preset that is not the user's own becomes that.
    pub fn set_meta(
        &self,
        name: &str,
        tag: &str,
        value: Option<&str>,
    ) -> Result<(), SettingsError> {
        let key = format!("{META}{tag}");
        if preset::is_structural(&key)
            || tag.contains(|c: char| c.is_control() || "=[]".contains(c))
        {
            return Err(SettingsError::Invalid(format!(
                "The tag \"{tag}\" cannot be set"
            )));
        }
        self.edit(|file| {
            let mut entries = self.find(name)?.0;
            entries.retain(|(known, _)| *known != key);
            entries.extend(
                value
                    .filter(|text| !text.is_empty())
                    .map(|text| (key, text.into())),
            );
            file.insert(name, &entries);
            Ok(())
        })
    }

    pub fn rename(&self, old: &str, new: &str) -> Result<(), SettingsError> {
        Self::check_name(new)?;
        self.edit(|file| {
            let entries = self.take(file, old)?;
            if file.entries(new).is_some() {
                return Err(SettingsError::Invalid(format!(
                    "There is a preset \"{new}\" already"
                )));
            }
            file.insert(new, &entries);
            Ok(())
        })
    }

    pub fn delete(&self, name: &str) -> Result<(), SettingsError> {
        self.edit(|file| self.take(file, name).map(drop))
    }

    /// Removes a preset from the user's `file`.
    fn take(&self, file: &mut KeyFile, name: &str) -> Result<Entries, SettingsError> {
        self.find(name)?;
        let entries = file.entries(name).ok_or_else(|| {
            SettingsError::File(format!(
                "\"{name}\" is built in or installed, and cannot be removed"
            ))
        })?;
        file.remove(name);
        Ok(entries)
    }

    /// The user's file is replaced whole or not at all, and never if it is damaged.
    fn edit(
        &self,
        change: impl FnOnce(&mut KeyFile) -> Result<(), SettingsError>,
    ) -> Result<(), SettingsError> {
        let path = self.user_file()?;
        // A link to it stays a link.
        let path = path.canonicalize().unwrap_or(path);
        let folder = path.with_file_name(".");
        let cannot =
            |error| SettingsError::File(format!("Cannot write {}: {error}", path.display()));
        std::fs::create_dir_all(path.with_file_name("")).map_err(cannot)?;
        // So that two programs which save at once keep both presets. Not every system can lock a folder.
        let _lock = std::fs::File::open(&folder).and_then(|folder| folder.lock().map(|()| folder));

        let mut file = read(&path)?;
        if file.entries(HEADER).is_none() {
            // GStreamer's own code, which earlier releases use, needs both.
            let header = [("element-name", OWNER), ("version", "1.22.0")];
            file.insert(
                HEADER,
                &header.map(|(key, value)| (key.into(), value.into())).into(),
            );
        }
        change(&mut file)?;
        replace(&path, &folder, &file.to_string()).map_err(cannot)
    }
}

/// A file that does not exist, or whose folder is closed to this user, has no presets.
fn read(path: &Path) -> Result<KeyFile, SettingsError> {
    let file = match read_text(path, MAX_BYTES) {
        Ok(text) if text.len() > MAX_BYTES => {
            Err(format!("it is over {} MiB long", MAX_BYTES >> 20))
        }
        Ok(text) => KeyFile::parse(&text),
        Err(_) if !path.exists() => Ok(KeyFile::default()),
        Err(error) => Err(error.to_string()),
    };
    let file = file.and_then(|file| {
        let mut header = file.entries(HEADER).unwrap_or_default().into_iter();
        match header.find(|(key, owner)| key == "element-name" && owner.trim() != OWNER) {
            Some((_, owner)) => Err(format!("its element-name is \"{owner}\", not \"{OWNER}\"")),
            None => Ok(file),
        }
    });
    file.map_err(|cause| {
        SettingsError::File(format!("Repair or remove {}: {cause}", path.display()))
    })
}

fn replace(path: &Path, folder: &Path, text: &str) -> std::io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.suffix(".part").tempfile_in(folder)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
