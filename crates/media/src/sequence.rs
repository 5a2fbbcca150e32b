//! Names of numbered pictures, such as `shot-%04d.png`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use once_cell::sync::Lazy;
use regex_lite::Regex;

use crate::usage;

/// `%%`, or a number of up to 18 digits.
static TOKEN: Lazy<Regex> = Lazy::new(|| Regex::new(r"%%|%0*(1[0-8]|\d|)d").unwrap());

#[derive(Clone)]
pub struct Pattern {
    folder: PathBuf,
    /// The text before the number and after it.
    ends: [String; 2],
    digits: usize,
}

impl Pattern {
    /// `None` if the file's name has no number, or unless it `may_be_one`. `%%` stands for `%`.
    pub fn of(path: &Path, may_be_one: bool) -> Result<Option<Self>> {
        let name = path
            .file_name()
            .and_then(OsStr::to_str)
            .filter(|_| may_be_one)
            .unwrap_or_default();
        let mut numbers = TOKEN.captures_iter(name).filter(|token| &token[0] != "%%");
        match (numbers.next(), numbers.next()) {
            (Some(_), Some(_)) => Err(usage!(
                "{name} has two numbers; write %% for a % that is text"
            )),
            (number, _) => Ok(number.and_then(|number| {
                let span = number.get(0)?.range();
                Some(Self {
                    folder: path.with_file_name(""),
                    ends: [&name[..span.start], &name[span.end..]]
                        .map(|text| text.replace("%%", "%")),
                    digits: number[1].parse().unwrap_or(0),
                })
            })),
        }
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
