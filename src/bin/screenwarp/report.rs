//! Progress, warnings and results, as the user sees them.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use screenwarp_media::{Log, UsageError, interrupt};

use crate::console::say;

const BAR: &str = "{wide_msg} {bar:30} {percent:>3}%  {per_sec:>12}  {eta} left";

pub enum Outcome {
    Written,
    Skipped,
}

#[derive(Default)]
struct Tally {
    written: usize,
    skipped: usize,
    failures: Vec<String>,
    is_misused: bool,
    /// Why a line of JSON could not be printed.
    json_error: Option<std::io::Error>,
}

pub struct Report {
    json: bool,
    /// Whether an output has several inputs. A message then names the one that it is about.
    pub joins_inputs: bool,
    bars: MultiProgress,
    tally: Mutex<Tally>,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            joins_inputs: false,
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
        let (bar, shared) = (self.bars.add(progress.clone()), progress);
        let log = Log::new(move |done, total| {
            total.inspect(|&total| shared.set_length(total.max(done)));
            shared.set_position(done);
            Ok(())
        });
        // No one file can end a batch.
        let result = catch_unwind(AssertUnwindSafe(|| work(&log)));
        let result = result.unwrap_or_else(|_| Err(anyhow!(screenwarp_engine::PANIC_MESSAGE)));
        let is_misused = result.as_ref().is_err_and(|error| error.is::<UsageError>());
        let result = result.map_err(|error| format!("{error:#}"));
        bar.finish_and_clear();
        self.bars.remove(&bar);

        let warnings = log.take_warnings();
        let warnings = if result.is_ok() { &warnings[..] } else { &[] };
        let (input, output) = (input.display(), output.display());
        let subject = if self.joins_inputs {
            String::new()
        } else {
            format!("{input}: ")
        };
        let mut tally = self.tally.lock().unwrap();
        tally.is_misused |= is_misused;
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
                ("failed", format!("error: {subject}{error}"))
            }
        };
        self.bars.suspend(|| {
            warnings
                .iter()
                .for_each(|warning| say!("warning: {subject}{warning}"));
            say!("{line}");
            if self.json {
                let line = serde_json::json!({
                    "input": input.to_string(),
                    "output": output.to_string(),
                    "status": status,
                    "warnings": warnings,
                    "error": result.as_ref().err(),
                });
                // A reader that has gone away is no reason to give up the batch.
                if let Err(error) = writeln!(std::io::stdout(), "{line}") {
                    tally.json_error = Some(error);
                }
            }
        });
    }

    /// `ignored` counts the files in folders that were not video.
    pub fn finish(self, ignored: usize) -> ExitCode {
        let tally = self.tally.into_inner().unwrap();
        let (written, skipped, failed) = (tally.written, tally.skipped, tally.failures.len());
        if written + skipped + failed != 1 || ignored > 0 {
            say!(
                "{written} written, {failed} failed, {skipped} skipped as existing, \
                 {ignored} skipped as not video or pictures"
            );
            (tally.failures.iter()).for_each(|failure| say!("  failed: {failure}"));
        }
        (tally.json_error.iter()).for_each(|error| say!("error: cannot print the JSON: {error}"));
        match failed > 0 || tally.json_error.is_some() || interrupt::happened() {
            true if tally.is_misused && written + skipped + failed == 1 => ExitCode::from(2),
            true => ExitCode::FAILURE,
            false => ExitCode::SUCCESS,
        }
    }
}
