//! A flag for each of the element's properties, and an element set up by them.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgMatches, Command};
use glib::{ParamFlags, ParamSpec};
use gst::prelude::*;

use crate::console::say;
use crate::media::Frame;
use crate::pipeline;
use crate::report::Log;
use crate::stage::Stage;
use crate::time::{FALLBACK_RATE, Length, Nanos, nanos};
use crate::usage::usage;

const HEADING: &str = "Effect";

/// The properties that name a file.
pub const FILES: [&str; 3] = ["displacement-map", "formula-file", "keyframes-file"];

#[derive(Clone)]
pub struct Effect {
    preset: Option<String>,
    values: Vec<(&'static str, Setting)>,
}

/// While it lives, other elements share its decoded map.
pub struct Checked(gst::Element);

impl Checked {
    /// Those that the effect reads.
    pub fn files(&self) -> Vec<PathBuf> {
        let paths = FILES.map(|name| self.0.property::<Option<PathBuf>>(name));
        paths.into_iter().flatten().collect()
    }
}

#[derive(Clone)]
enum Setting {
    /// A number, switch or choice that is known to be valid, in GStreamer's spelling.
    Checked(String),
    /// Handed over as it is, even if it is not UTF-8.
    Text(PathBuf),
}

fn checked(value: impl ToString) -> Setting {
    Setting::Checked(value.to_string())
}

impl Effect {
    /// Whether anything about the look was asked for.
    pub fn is_plain(&self) -> bool {
        let looks = presets().property_names();
        self.preset.is_none() && !looks.iter().any(|name| self.sets(name))
    }

    pub fn preset(&self) -> Option<&str> {
        self.preset.as_deref()
    }

    pub fn with_preset(&self, preset: &str) -> Self {
        Self {
            preset: Some(preset.into()),
            ..self.clone()
        }
    }

    pub fn sets(&self, property: &str) -> bool {
        self.values.iter().any(|(name, _)| *name == property)
    }

    pub fn of_preset(name: &str) -> Self {
        Self {
            preset: Some(name.into()),
            values: Vec::new(),
        }
    }

    /// As the flag `--name` would read `value`.
    pub fn of_setting(name: &str, value: &str) -> Result<Self> {
        let can_fail = matches!(name, "backend" | "adapter" | "preset");
        ensure!(
            !can_fail && specs().iter().any(|spec| spec.name() == name),
            "\"{name}\" is not a property that can be set here"
        );
        let command = <Self as clap::Args>::augment_args(Command::new("set").no_binary_name(true));
        let matches =
            command.try_get_matches_from([format!("--{name}={}", value.trim_matches('"'))]);
        let effect =
            matches.and_then(|matches| <Self as clap::FromArgMatches>::from_arg_matches(&matches));
        effect.map_err(|error| {
            let message = error.to_string();
            anyhow!(
                "{}",
                message
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
            )
        })
    }

    pub fn element(&self) -> Result<gst::Element> {
        let element = pipeline::element("screenwarp")?;
        self.apply(&element)?;
        Ok(element)
    }

    /// The properties of the look that the preset and the flags set, with their values.
    pub fn look(&self) -> Result<Vec<(glib::GString, glib::Value)>> {
        let (element, (sender, changes)) = (pipeline::element("screenwarp")?, mpsc::channel());
        element.connect_notify(None, move |_, spec| sender.send(spec.name()).unwrap_or(()));
        self.apply(&element)?;
        let changed = Vec::from_iter(changes.try_iter());
        let names = presets()
            .property_names()
            .into_iter()
            .filter(|name| changed.contains(&name.as_str()));
        Ok(names
            .map(|name| (name.clone(), element.property_value(&name)))
            .collect())
    }

    pub fn apply(&self, element: &gst::Element) -> Result<()> {
        if let Some(name) = &self.preset {
            let presets = element
                .dynamic_cast_ref::<gst::Preset>()
                .context("no presets")?;
            presets.load_preset(name).map_err(|_| {
                let names = presets.preset_names().join(", ");
                usage!("there is no preset \"{name}\"; the presets are {names}")
            })?;
            self.drop_overridden_tracks(element);
        }
        for (name, value) in &self.values {
            match value {
                Setting::Checked(value) => element.set_property_from_str(name, value),
                Setting::Text(text) => element.set_property(name, text),
            }
        }
        Ok(())
    }

    /// Starts the element once, so that a bad setting stops the command before any work.
    pub fn check(&self) -> Result<Checked> {
        let element = self.element()?;
        let stage = Stage::new(
            element.clone(),
            FALLBACK_RATE,
            Length::known(None),
            &Log::hidden(),
        );
        stage.map_err(|error| usage!("{error}"))?;
        Ok(Checked(element))
    }

    /// That it can do a frame of a stream that has no end.
    pub fn check_endless(&self) -> Result<()> {
        try_frame(self.element()?, None)
    }

    /// Applies it to an element that is playing, unless any of it would fail there.
    pub fn apply_whole(&self, playing: &gst::Element) -> Result<()> {
        let trial = pipeline::element("screenwarp backend=cpu")?;
        for name in ["cues", "cue-length"] {
            trial.set_property_from_value(name, &playing.property_value(name));
        }
        self.apply(&trial)?;
        try_frame(trial, playing.query_duration().map(nanos))?;
        self.apply(playing)
    }

    /// A preset's track would otherwise win over the flag for the same property.
    fn drop_overridden_tracks(&self, element: &gst::Element) {
        let keyframes: String = element.property("keyframes");
        // A strength track multiplies its property.
        let kept = tracks(&keyframes).filter(|&(name, _)| name == "strength" || !self.sets(name));
        let kept = Vec::from_iter(kept.map(|(_, text)| text)).join(";");
        if kept != keyframes {
            element.set_property("keyframes", kept);
        }
    }
}

fn try_frame(element: gst::Element, length: Option<Nanos>) -> Result<()> {
    let frame = Frame::from_image(image::GrayImage::new(4, 4).into())?;
    let stage = Stage::new(
        element,
        FALLBACK_RATE,
        Length::known(length),
        &Log::hidden(),
    );
    let passed = stage.and_then(|mut stage| stage.pass(frame));
    passed.map(drop).map_err(|error| usage!("{error}"))
}

/// Each one's property and text.
pub fn tracks(keyframes: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let tracks = keyframes
        .split(';')
        .filter(|track| !track.trim().is_empty());
    tracks.map(|track| {
        let name = track.split(':').next().unwrap_or_default();
        // As the element compares them.
        let bare = |name: &str| name.trim().to_lowercase().replace(['_', '-'], "");
        let spec = specs()
            .into_iter()
            .find(|spec| bare(spec.name()) == bare(name));
        (spec.map_or("rotation", |spec| spec.name()), track)
    })
}

/// In the order in which they are listed.
pub fn preset_names() -> Vec<glib::GString> {
    let mut names = presets().preset_names();
    names.sort();
    names
}

/// An element with nothing set, for its presets and its properties' descriptions.
pub fn presets() -> gst::Preset {
    let element = gst::ElementFactory::make("screenwarp").build().ok();
    let presets = element.and_then(|element| element.dynamic_cast().ok());
    presets.expect("the element is built in")
}

fn specs() -> Vec<ParamSpec> {
    let element = presets();
    let mut specs = element.list_properties().to_vec();
    specs.retain(|spec| {
        spec.owner_type() == element.type_() && spec.flags().contains(ParamFlags::WRITABLE)
    });
    specs
}

impl clap::Args for Effect {
    fn augment_args(command: Command) -> Command {
        let preset = Arg::new("preset")
            .long("preset")
            .value_name("NAME")
            .help("Start from a preset (see `screenwarp presets`); other flags override it");
        let flags = specs().into_iter().map(|spec| flag(&spec));
        command.args(
            [preset]
                .into_iter()
                .chain(flags)
                .map(|flag| flag.help_heading(HEADING)),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Effect {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |spec: ParamSpec| {
            Some((
                spec.name(),
                matches.get_one::<Setting>(spec.name())?.clone(),
            ))
        };
        Ok(Self {
            preset: matches.get_one("preset").cloned(),
            values: specs().into_iter().filter_map(given).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn flag(spec: &ParamSpec) -> Arg {
    let name = spec.name();
    let flag = Arg::new(name).long(name);
    let blurb = spec.blurb().unwrap_or_default();
    let default = spec.default_value();
    let (flag, parser, default): (_, ValueParser, _) = if let Some(spec) =
        spec.downcast_ref::<glib::ParamSpecDouble>()
    {
        let (min, max) = (spec.minimum(), spec.maximum());
        let parser = move |text: &str| number(name, text, min, max).map(checked);
        let flag = flag.value_name("NUMBER").allow_hyphen_values(true);
        (flag, parser.into(), Some(spec.default_value().to_string()))
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
        if name == "color" {
            let parser = |text: &str| color(text).map(checked);
            (
                flag.value_name("ARGB"),
                parser.into(),
                Some(format!("{:#x}", spec.default_value())),
            )
        } else {
            let parser = clap::value_parser!(u32).range(..=i64::from(spec.maximum()));
            (
                flag.value_name("N"),
                parser.map(checked).into(),
                Some(spec.default_value().to_string()),
            )
        }
    } else if let Some((class, default)) = glib::EnumValue::from_value(default) {
        let choices = class.values().iter();
        let choices = choices
            .map(|value| PossibleValue::new(value.nick().to_owned()).help(value.name().to_owned()));
        let parser = PossibleValuesParser::new(choices).map(|nick| checked(nick.to_lowercase()));
        (
            flag.value_name("CHOICE").ignore_case(true),
            parser.into(),
            Some(default.nick().to_owned()),
        )
    } else if spec.value_type() == bool::static_type() {
        let flag = flag
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true");
        (
            flag,
            clap::builder::BoolishValueParser::new().map(checked).into(),
            None,
        )
    } else {
        let parser =
            clap::builder::OsStringValueParser::new().map(|text| Setting::Text(text.into()));
        // A formula can start with a minus.
        let flag = flag.allow_hyphen_values(name == "formula");
        (
            flag.value_name(if FILES.contains(&name) {
                "FILE"
            } else {
                "TEXT"
            }),
            parser.into(),
            None,
        )
    };
    let default = default.map(|default| format!(" [default: {default}]"));
    flag.value_parser(parser)
        .help(format!("{blurb}{}", default.unwrap_or_default()))
}

/// For a subcommand that starts from other values than the element does.
pub fn with_default(flag: Arg, default: &str) -> Arg {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    let blurb = help.split(" [default").next().unwrap_or_default();
    flag.help(format!("{blurb} [default: {default}]"))
}

fn number(name: &str, text: &str, min: f64, max: f64) -> Result<f64, String> {
    let number = match text.trim().to_lowercase().strip_suffix("deg") {
        Some(degrees) if matches!(name, "rotation" | "speed") => {
            degrees.trim().parse().map(f64::to_radians)
        }
        _ => text.trim().parse(),
    };
    let number = number.ok().filter(|number| (min..=max).contains(number));
    number.ok_or_else(|| format!("expected a number from {min} to {max}"))
}

fn color(text: &str) -> Result<u32, &'static str> {
    let lower = text.trim().to_lowercase();
    let digits = lower.trim_start_matches('#').trim_start_matches("0x");
    let argb = match (u32::from_str_radix(digits, 16), digits.len()) {
        (Ok(rgb), 6) => 0xff00_0000 | rgb,
        (Ok(argb), 8) => argb,
        _ => return lower.parse().map_err(|_| "expected 0xAARRGGBB or #RRGGBB"),
    };
    // The element would read it as decimal.
    if let Some(decimal) = lower
        .parse::<u32>()
        .ok()
        .filter(|_| !lower.starts_with('0'))
    {
        say!(
            "warning: --color \"{lower}\" is read as hexadecimal, {argb:#010x}; for the decimal number, write {decimal:#010x}"
        );
    }
    Ok(argb)
}
