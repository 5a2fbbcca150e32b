//! Decides which files a render reads and writes, before any is touched.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::cli::usage;
use crate::output::container::Container;
use crate::output::destination::{self, TEMPORARY_SUFFIX};

/// With those that we write: a file so named counts as video even if it is too broken to tell.
const OTHER_ENDINGS: [&str; 12] = [
    "avi", "flv", "h264", "h265", "ivf", "m2ts", "mpeg", "mpg", "mts", "mxf", "ogv", "wmv",
];

pub struct Job {
    pub input: PathBuf,
    pub output: PathBuf,
    /// Why a folder could not be searched.
    pub unreadable: Option<String>,
}

#[derive(Default)]
pub struct Batch {
    pub jobs: Vec<Job>,
    /// Files in folders that are not video or pictures.
    pub ignored: usize,
}

struct Namer<'a> {
    folder: Option<&'a Path>,
    stills_become_clips: bool,
}

impl Batch {
    pub fn plan(
        inputs: &[PathBuf],
        output: Option<&Path>,
        stills_become_clips: bool,
    ) -> Result<Self> {
        let mut batch = Self::default();
        let is_single = matches!(inputs, [input] if !input.is_dir());
        let names_folder = |path: &Path| {
            path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
        };
        match output.filter(|output| !names_folder(output)) {
            Some(output) if is_single => {
                Container::of_output(output)?;
                batch.add(&inputs[0], output.into());
            }
            Some(output) if Container::of(output).is_some() => {
                let last = inputs[inputs.len() - 1].display();
                return Err(usage!(
                    "{last} makes several inputs, which need a folder to go to, as in -o warped/"
                ));
            }
            _ => {
                let namer = Namer {
                    folder: output,
                    stills_become_clips,
                };
                for input in inputs {
                    match input.is_dir() {
                        true => batch.search(input, &namer),
                        false => batch.add(input, namer.output(input, Path::new(""))),
                    }
                }
            }
        }
        batch.check()?;
        Ok(batch)
    }

    fn add(&mut self, input: &Path, output: PathBuf) {
        self.jobs.push(Job {
            input: input.into(),
            output,
            unreadable: None,
        });
    }

    fn search(&mut self, root: &Path, namer: &Namer) {
        let is_output_folder = |path: &Path| {
            namer
                .folder
                .is_some_and(|folder| destination::is_same(path, folder))
        };
        let entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        let entries = entries.filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || !is_output_folder(entry.path())
        });
        let first = self.jobs.len();
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() && is_media(entry.path()) => {
                    let within = entry.path().strip_prefix(root).ok().and_then(Path::parent);
                    self.add(
                        entry.path(),
                        namer.output(entry.path(), within.unwrap_or(Path::new(""))),
                    );
                }
                Ok(_) => self.ignored += 1,
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => self.jobs.push(Job {
                    input: error.path().unwrap_or(root).into(),
                    output: PathBuf::new(),
                    unreadable: Some(error.to_string()),
                }),
            }
        }
        if namer.folder.is_none() {
            // What an earlier run wrote beside its inputs is not an input.
            let found = self.jobs.split_off(first);
            let outputs: HashSet<_> = found.iter().map(|job| job.output.clone()).collect();
            self.jobs.extend(
                found
                    .into_iter()
                    .filter(|job| !outputs.contains(&job.input)),
            );
        }
    }

    fn check(&self) -> Result<()> {
        let jobs = || self.jobs.iter().filter(|job| job.unreadable.is_none());
        let inputs: Vec<_> = jobs().map(|job| job.input.as_path()).collect();
        destination::refuse_inputs(jobs().map(|job| job.output.as_path()), &inputs)?;
        let mut taken = HashMap::new();
        for Job { input, output, .. } in jobs() {
            if let Some(other) = taken.insert(destination::resolve(output), input) {
                let (other, input, output) = (other.display(), input.display(), output.display());
                return Err(usage!(
                    "{other} and {input} would both be written to {output}"
                ));
            }
        }
        Ok(())
    }
}

impl Namer<'_> {
    /// `within` is the input's folder, relative to the one that was searched.
    fn output(&self, input: &Path, within: &Path) -> PathBuf {
        let mut name = input.file_stem().unwrap_or_default().to_owned();
        name.push(if self.folder.is_some() {
            "."
        } else {
            "-warped."
        });
        name.push(match Container::of(input) {
            Some(container) if container.is_still() && self.stills_become_clips => "mp4".as_ref(),
            Some(_) => input.extension().unwrap_or_default(),
            None => "mkv".as_ref(),
        });
        match self.folder {
            Some(folder) => folder.join(within).join(name),
            None => input.with_file_name(name),
        }
    }
}

fn is_media(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if ending == TEMPORARY_SUFFIX[1..] {
        return false;
    }
    if Container::of(path).is_some() || OTHER_ENDINGS.iter().any(|known| ending == *known) {
        return true;
    }
    let mut start = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
    let found = read
        .ok()
        .and_then(|_| gst_base::type_find_helper_for_data(gst::Object::NONE, &start).ok());
    found.is_some_and(|(caps, probability)| {
        let kind = caps.structure(0).map_or("", |fields| fields.name());
        probability >= gst::TypeFindProbability::Likely
            && (kind.starts_with("video/") || kind.starts_with("image/"))
    })
}
