//! Decides which files a render reads and writes, before any is touched.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use screenwarp_media::destination::TEMPORARY_SUFFIX;
use screenwarp_media::{Container, Input, Target, destination, usage};
use walkdir::WalkDir;

/// A file with one of these extensions, or one that we write, counts as an input even if it is too broken to tell.
const OTHER_EXTENSIONS: [&str; 14] = [
    "avi", "avif", "heic", "flv", "h264", "h265", "ivf", "m2ts", "mpeg", "mpg", "mts", "mxf",
    "ogv", "wmv",
];

pub struct Job {
    /// The names of the input and the output, as they are shown.
    pub names: [PathBuf; 2],
    pub input: Input,
    pub target: Target,
    /// Why it cannot be done.
    pub obstacle: Option<String>,
}

#[derive(Default)]
pub struct Batch {
    pub jobs: Vec<Job>,
    /// Files in folders that are not video or pictures.
    pub ignored: usize,
    /// Where the outputs go, unless that is beside their inputs.
    folder: Option<PathBuf>,
    stills_become_clips: bool,
}

impl Batch {
    pub fn plan(
        inputs: &[PathBuf],
        output: Option<&Path>,
        stills_become_clips: bool,
        allows_sequences: bool,
    ) -> Result<Self> {
        let mut batch = Self::default();
        (batch.folder, batch.stills_become_clips) = (output.map(Into::into), stills_become_clips);
        let is_pipe = |name: &Path| name == Path::new("-");
        let is_single = matches!(inputs, [input] if is_pipe(input) || !input.is_dir());
        let names_folder = |path: &Path| {
            !is_pipe(path)
                && (path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator))
        };
        match output.filter(|output| !names_folder(output)) {
            Some(output) if is_single => {
                if let (Err(error), false) = (Container::of_output(output), is_pipe(output)) {
                    return Err(usage!("{error}, or in / for a folder"));
                }
                batch.add(&inputs[0], output.into(), allows_sequences)?
            }
            _ if inputs.iter().any(|input| is_pipe(input)) || output.is_some_and(is_pipe) => {
                return Err(usage!("- takes one input and one output, and no folder"));
            }
            Some(output) if Container::of(output).is_some() => {
                let last = inputs[inputs.len() - 1].display();
                return Err(usage!(
                    "{last} makes several inputs, which need a folder to go to, as in -o warped/"
                ));
            }
            _ => {
                for input in inputs {
                    match input.is_dir() {
                        true => batch.search(input)?,
                        false => batch.add(input, batch.output(input, None), allows_sequences)?,
                    }
                }
            }
        }
        batch.find_clashes();
        Ok(batch)
    }

    pub fn has_sequence(&self) -> bool {
        (self.jobs.iter()).any(|job| {
            matches!(job.input, Input::Sequence(_)) || matches!(job.target, Target::Sequence(_))
        })
    }

    fn add(&mut self, input: &Path, output: PathBuf, allows_sequences: bool) -> Result<()> {
        self.jobs.push(Job {
            target: Target::named(&output, allows_sequences)?,
            input: Input::named(input, allows_sequences)?,
            names: [input.into(), output],
            obstacle: None,
        });
        Ok(())
    }

    fn search(&mut self, root: &Path) -> Result<()> {
        let output_folder = self.folder.as_deref().and_then(destination::identity);
        let is_output_folder =
            |path: &Path| output_folder.is_some() && destination::identity(path) == output_folder;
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
                    self.add(entry.path(), self.output(entry.path(), within), false)?;
                }
                Ok(_) => self.ignored += 1,
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    self.add(error.path().unwrap_or(root), PathBuf::new(), false)?;
                    let last = self.jobs.len() - 1;
                    self.jobs[last].obstacle = Some(error.to_string());
                }
            }
        }
        if self.folder.is_none() {
            // What an earlier run wrote beside its inputs is not an input.
            let mut found = self.jobs.split_off(first);
            let outputs: HashSet<_> = found.iter().map(|job| job.names[1].clone()).collect();
            found.retain(|job| !outputs.contains(&job.names[0]));
            self.jobs.extend(found);
        }
        Ok(())
    }

    /// The first to claim a name keeps it.
    fn find_clashes(&mut self) {
        let mut taken = HashMap::new();
        for job in self.jobs.iter_mut().filter(|job| job.obstacle.is_none()) {
            let [input, output] = &job.names;
            let place = destination::resolve(output);
            job.obstacle = taken
                .get(&place)
                .map(|first| format!("{} is the output of {first} already", output.display()));
            taken
                .entry(place)
                .or_insert_with(|| input.display().to_string());
        }
    }

    /// `others` are inputs too.
    pub fn refuse_inputs(&self, mut others: Vec<PathBuf>) -> Result<()> {
        others.extend(self.jobs.iter().flat_map(|job| job.input.files()));
        let outputs = Vec::from_iter(self.jobs.iter().flat_map(|job| job.target.places()));
        destination::refuse_inputs(&outputs, &others)
    }

    /// `within` is the input's folder, relative to the one that was searched.
    fn output(&self, input: &Path, within: Option<&Path>) -> PathBuf {
        let mut name = input.file_stem().unwrap_or_default().to_owned();
        name.push(if self.folder.is_some() {
            "."
        } else {
            "-warped."
        });
        name.push(match Container::of(input) {
            Some(container) if container.is_still() && self.stills_become_clips => "mp4".as_ref(),
            Some(_) => input.extension().unwrap_or_default(),
            None if !Input::is_still(input) => "mkv".as_ref(),
            None if self.stills_become_clips => "mp4".as_ref(),
            None => "png".as_ref(),
        });
        match &self.folder {
            Some(folder) => folder.join(within.unwrap_or(Path::new(""))).join(name),
            None => input.with_file_name(name),
        }
    }
}

fn is_media(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension == TEMPORARY_SUFFIX[1..] {
        return false;
    }
    Container::of(path).is_some()
        || OTHER_EXTENSIONS.iter().any(|known| extension == *known)
        || Input::is_media(path)
}
