//! Progress, warnings and results, as the user sees them.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

const BAR: &str = "{wide_msg} {bar:30} {percent:>3}%  {per_sec:>12}  {eta} left";

/// What the work on one file tells the user.
#[derive(Clone)]
pub struct Log {
    warnings: Arc<Mutex<Vec<String>>>,
    /// Counts frames. It is drawn on a terminal only.
    pub progress: ProgressBar,
}

impl Log {
    pub fn warn(&self, warning: impl Into<String>) {
        let (mut warnings, warning) = (self.warnings.lock().unwrap(), warning.into());
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warner(&self) -> impl FnMut(String) + Send + use<> {
        let log = self.clone();
        move |warning| log.warn(warning)
    }
}

pub enum Outcome {
    Written,
    Skipped,
}

#[derive(Default)]
struct Tally {
    written: usize,
    skipped: usize,
    failures: Vec<String>,
}

pub struct Report {
    json: bool,
    bars: MultiProgress,
    tally: Mutex<Tally>,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            bars: MultiProgress::new(),
            tally: Mutex::default(),
        }
    }

    /// Runs `work`, which makes `output`, and tells how it went.
    pub fn file(&self, input: &Path, output: &Path, work: impl FnOnce(&Log) -> Result<Outcome>) {
        let style = ProgressStyle::with_template(BAR).expect("the template is a constant");
        let progress = ProgressBar::no_length()
            .with_style(style)
            .with_message(input.display().to_string());
        let log = Log {
            warnings: Arc::default(),
            progress: self.bars.add(progress),
        };
        let result = work(&log).map_err(|error| format!("{error:#}"));
        log.progress.finish_and_clear();

        let warnings = log.warnings.lock().unwrap();
        let warnings = if result.is_ok() { &warnings[..] } else { &[] };
        let (input, output) = (input.display(), output.display());
        let mut tally = self.tally.lock().unwrap();
        let (status, line) = match &result {
            Ok(Outcome::Written) => {
                tally.written += 1;
                ("ok", format!("{input} -> {output}"))
            }
            Ok(Outcome::Skipped) => {
                tally.skipped += 1;
                ("skipped", format!("{input}: skipped, as {output} exists"))
            }
            Err(error) => {
                tally.failures.push(format!("{input}: {error}"));
                ("failed", format!("error: {input}: {error}"))
            }
        };
        self.bars.suspend(|| {
            warnings
                .iter()
                .for_each(|warning| eprintln!("warning: {input}: {warning}"));
            eprintln!("{line}");
            if self.json {
                let line = serde_json::json!({
                    "input": input.to_string(),
                    "output": output.to_string(),
                    "status": status,
                    "warnings": warnings,
                    "error": result.as_ref().err(),
                });
                // A reader that has gone away is no reason to give up the batch.
                let _ = writeln!(std::io::stdout(), "{line}");
            }
        });
    }

    /// `ignored` counts the files in folders that were not video.
    pub fn finish(self, ignored: usize) -> ExitCode {
        let Tally {
            written,
            skipped,
            failures,
        } = self.tally.into_inner().unwrap();
        let failed = failures.len();
        if written + skipped + failed != 1 || ignored > 0 {
            eprintln!(
                "{written} written, {failed} failed, {skipped} skipped as existing, \
                 {ignored} skipped as not video or pictures"
            );
            failures
                .iter()
                .for_each(|failure| eprintln!("  failed: {failure}"));
        }
        match failed > 0 || crate::interrupt::happened() {
            true => ExitCode::FAILURE,
            false => ExitCode::SUCCESS,
        }
    }
}
