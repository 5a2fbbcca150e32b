//! `screenwarp transition`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use screenwarp_engine::params::{Group, Role};
use screenwarp_media::time::{Nanos, frame_time};
use screenwarp_media::{
    ContactSheet, EditList, Log, Look, Output, RenderJob, Sequencer, Target, destination, usage,
};

use crate::effect::{Effect, ForTransitions};
use crate::flags::{self, OutputFlags};
use crate::report::{Outcome, Report};

const MORE_HELP: &str = "\
With no effect and no preset, the transition is the teleport preset. A flag such as --radius then \
changes that, and an effect such as --warp takes its place.

Examples:
  screenwarp transition today.mp4 ten-years-ago.mp4 -o joined.mp4 --duration 1.5
  screenwarp transition a.mp4 b.mp4 c.mp4 -o joined.mp4 --preset memory --duration 1,2.5 --fit crop
  screenwarp transition a.mp4 b.mp4 -o sheet.png --warp wave --dissolve 0.6";

/// Join clips: each winds up, and the next unwinds out of it
#[derive(clap::Args)]
#[command(after_help = MORE_HELP)]
pub struct Arguments {
    /// Two or more clips; the first gives the size and the frame rate
    #[arg(required = true, num_args = 2..)]
    inputs: Vec<PathBuf>,
    /// The joined video, whose extension picks the container, a PNG or JPEG for a contact sheet of each cut, or - for standard output
    #[arg(short, long, allow_hyphen_values = true)]
    pub output: PathBuf,
    /// How long the clips overlap: one length for all cuts, or one for each, as in 1,2.5
    #[arg(long, value_name = "SECONDS", default_value = "1", value_delimiter = ',', action = clap::ArgAction::Set, value_parser = flags::duration)]
    duration: Vec<Nanos>,
    /// How a clip of another shape is fitted to the first
    #[arg(long, default_value = "borders", ignore_case = true)]
    fit: Fit,
    #[command(flatten)]
    writing: OutputFlags,
    #[command(flatten)]
    effect: Effect<ForTransitions>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Fit {
    /// Shows all of it, with black borders
    Borders,
    /// Fills the frame, and cuts off what sticks out
    Crop,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(name) = arguments.effect.find(|param| param.group == Group::Cues) {
        return Err(usage!(
            "--{name} has no use here: each cut is a cue, and --duration is its length"
        ));
    }
    let look = arguments.effect.look(Role::Mix)?;
    let output = plan(arguments, &look)?;
    let mut report = Report::new(arguments.writing.results.json);
    report.joins_inputs = true;
    let all =
        Vec::from_iter(arguments.inputs.iter().map(|name| name.to_string_lossy())).join(" + ");
    report.file(Path::new(&all), &arguments.output, |log| {
        join(arguments, &output, &look, log).map(|()| Outcome::Written)
    });
    Ok(report.finish(0))
}

pub fn plan(arguments: &Arguments, look: &Look) -> Result<Output> {
    let (names, name) = (&arguments.inputs, &arguments.output);
    arguments.writing.check(Some(name))?;
    let output = (arguments.writing).output(name, Target::named(name, false)?)?;
    if names.iter().filter(|name| *name == Path::new("-")).count() > 1 {
        return Err(usage!("standard input can be only one of the clips"));
    }
    let (lengths, cuts) = (arguments.duration.len(), names.len() - 1);
    if lengths != 1 && lengths != cuts {
        return Err(usage!(
            "--duration has {lengths} lengths for {cuts} cut(s); the decimal mark is a point"
        ));
    }
    let inputs = [names.clone(), look.files()].concat();
    destination::refuse_inputs(&output.target.places(), &inputs)?;
    Ok(output)
}

pub fn edit_list(arguments: &Arguments, log: &Log) -> Result<EditList> {
    EditList::new(
        &arguments.inputs,
        &arguments.duration,
        arguments.fit == Fit::Crop,
        log,
    )
}

pub fn join(arguments: &Arguments, output: &Output, look: &Look, log: &Log) -> Result<()> {
    output.check()?;
    let list = edit_list(arguments, log)?;
    if !output.encoding.container.is_still() {
        return RenderJob::write(|| RenderJob::of_edit_list(&list, look, log), output, log);
    }
    if output.encoding.codec.is_some() {
        log.warn("--codec has no effect on a contact sheet");
    }
    sheet(&list, look, log)?.write(&arguments.output, output)
}

/// The same number of pictures from each cut, with their times in the joined video.
fn sheet(list: &EditList, look: &Look, log: &Log) -> Result<ContactSheet> {
    const EACH: u32 = ContactSheet::DEFAULT_COUNT;
    let cuts = list.parts.len() - 1;
    let mut sheet = ContactSheet::new(list.info.first.format(), EACH * cuts as u32, log)?;
    for (cut, next) in list.parts[1..].iter().enumerate() {
        let excerpt = list.cut(cut);
        let frames = excerpt.frames();
        let mut sequencer = Sequencer::new(excerpt, look, log)?;
        for index in 0..frames {
            let frame = sequencer.frame(index)?;
            let time = frame_time(next.span.start + index, list.info.rate);
            for _ in (0..EACH.into()).filter(|picture| picture * frames / i64::from(EACH) == index)
            {
                sheet.add(frame.clone(), &format!("cut {}, ", cut + 1), time)?;
            }
        }
        (log.progress)(cut as u64 + 1, Some(cuts as u64))?;
    }
    Ok(sheet)
}
