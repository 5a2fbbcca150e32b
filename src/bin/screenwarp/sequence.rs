//! Names of numbered pictures, such as `shot-%04d.png`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::usage::usage;

const MAX_DIGITS: usize = 18;

#[derive(Clone)]
pub struct Pattern {
    folder: PathBuf,
    /// The text before the number and after it.
    ends: [String; 2],
    digits: usize,
}

impl Pattern {
    /// `None` if the file's name has no number. `%%` stands for `%`.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let (mut ends, mut digits, mut rest) = ([String::new(), String::new()], None, name);
        while let Some((text, after)) = rest.split_once('%') {
            let end = &mut ends[usize::from(digits.is_some())];
            end.push_str(text);
            let (width, after_width) = after.split_at(
                after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit()).len(),
            );
            let width = format!("0{width}")
                .parse()
                .ok()
                .filter(|&width| width <= MAX_DIGITS);
            rest = match width.zip(after_width.strip_prefix('d')) {
                Some(_) if digits.is_some() => {
                    return Err(usage!(
                        "{name} has two numbers; write %% for a % that is text"
                    ));
                }
                Some((width, after)) => {
                    digits = Some(width);
                    after
                }
                None => {
                    end.push('%');
                    after.strip_prefix('%').unwrap_or(after)
                }
            };
        }
        ends[1].push_str(rest);
        Ok(digits.map(|digits| Self {
            folder: path.with_file_name(""),
            ends,
            digits,
        }))
    }

    pub fn name(&self, number: u64) -> PathBuf {
        let ([before, after], digits) = (&self.ends, self.digits);
        self.folder
            .join(format!("{before}{number:0digits$}{after}"))
    }

    /// The numbers of the files that exist, in order.
    pub fn numbers(&self) -> Result<Vec<u64>> {
        let folder = Path::new(".").join(&self.folder);
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let number = |name: &OsStr| {
            let digits = name
                .to_str()?
                .strip_prefix(&self.ends[0])?
                .strip_suffix(&self.ends[1])?;
            digits
                .parse()
                .ok()
                .filter(|&number| self.name(number).file_name() == Some(name))
        };
        let entries = folder
            .read_dir()
            .with_context(|| format!("cannot search {}", folder.display()))?;
        let mut numbers = Vec::from_iter(
            entries
                .flatten()
                .filter_map(|entry| number(&entry.file_name())),
        );
        numbers.sort_unstable();
        Ok(numbers)
    }

    pub fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(self
            .numbers()?
            .into_iter()
            .map(|number| self.name(number))
            .collect())
    }
}
