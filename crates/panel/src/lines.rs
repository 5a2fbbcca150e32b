//! The shortest command line and launch line that give a look.

use std::ffi::OsString;
use std::path::Path;

use screenwarp_engine::params::settings::{MAP, MASK};
use screenwarp_engine::params::{Kind, Param, Syntax, Value};
use screenwarp_media::time::seconds;
use screenwarp_media::{Input, Look};

use crate::host::{Footage, Project};
use crate::shell;

const SCREEN: &str = "! videoconvert ! autovideosink";

pub fn command_line(project: &Project, look: &Look) -> String {
    let mut words = [vec!["screenwarp".into()], project.arguments.clone()].concat();
    let is_live = matches!(project.footage, Footage::Live { .. });
    for (param, value) in look.settings.fewest_values(is_live) {
        let mut flag = OsString::from(format!("--{}", param.name));
        let text = match value {
            Value::Path(path) => path.into(),
            _ => OsString::from(param.kind.format(&value)),
        };
        if param.kind == Kind::Switch && text == "true" {
            words.push(flag);
        } else if param.kind == Kind::Switch || text.as_encoded_bytes().starts_with(b"-") {
            flag.extend(["=".as_ref(), text.as_os_str()]);
            words.push(flag);
        } else {
            words.extend([flag, text]);
        }
    }
    shell::join(&words)
}

/// It plays the look in a window. `None` for inputs that take more than a file's name or the default camera.
pub fn launch_line(project: &Project, look: &Look) -> Option<String> {
    let mut line = LaunchLine(vec!["gst-launch-1.0".into()]);
    let pads =
        [(MASK, "mask"), (MAP, "map")].map(|(param, pad)| Some((look.moving_input(param)?, pad)));
    match &project.footage {
        Footage::Live {
            is_default_camera: true,
        } => line.add("autovideosrc ! videoconvert !"),
        Footage::Video(path) => line.decode(path)?,
        Footage::Still(path) => line.decode(path).map(|()| line.add("imagefreeze !"))?,
        Footage::Transition(..) if pads.iter().all(Option::is_none) => {}
        Footage::Live { .. } | Footage::Transition(..) | Footage::Sequence(_) => return None,
    }
    if look.settings.followed_label().is_some() {
        line.add("facedetect display=false !");
    }
    match &project.footage {
        Footage::Transition(_, overlap) => line.add(&format!(
            "screenwarpmix name=mix cues={} cue-length={} sink_1::offset={}",
            seconds(overlap.start),
            seconds(overlap.end - overlap.start),
            overlap.start
        )),
        _ if pads.iter().any(Option::is_some) => line.add("screenwarpmap name=warp"),
        _ => line.add("screenwarp"),
    }
    for (param, value) in look.settings.fewest_values(false) {
        line.property(param, &value, look)?;
    }
    for param in [MASK, MAP] {
        // The element refuses a video as a property, so the preset's must be overridden.
        if look.moving_input(param).is_some() && look.settings.preset_value(param).is_some() {
            line.set(param.name, "");
        }
    }
    line.add(SCREEN);
    if let Footage::Transition(paths, _) = &project.footage {
        for (index, path) in paths.iter().enumerate() {
            line.decode(path)?;
            line.add(&format!("mix.sink_{index}"));
        }
    }
    for (input, pad) in pads.into_iter().flatten() {
        let Input::File(path) = input else {
            return None;
        };
        line.decode(path)?;
        line.add(&format!("queue ! warp.{pad}"));
    }
    Some(shell::join(&line.0))
}

struct LaunchLine(Vec<String>);

impl LaunchLine {
    /// `words` hold nothing that a user typed.
    fn add(&mut self, words: &str) {
        self.0.extend(words.split(' ').map(Into::into));
    }

    fn set(&mut self, name: &str, text: &str) {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./".contains(letter);
        self.0
            .push(match !text.is_empty() && text.chars().all(is_plain) {
                true => format!("{name}={text}"),
                false => format!(
                    "{name}=\"{}\"",
                    text.replace('\\', r"\\").replace('"', r#"\""#)
                ),
            });
    }

    fn decode(&mut self, path: &Path) -> Option<()> {
        self.add("filesrc");
        self.set("location", path.to_str()?);
        self.add("! decodebin ! videoconvert ! videoflip video-direction=auto !");
        Some(())
    }

    fn property(&mut self, param: &Param, value: &Value, look: &Look) -> Option<()> {
        let mut text = match value {
            // A moving mask or map comes through a pad.
            Value::Path(_) if look.moving_input(param).is_some() => return Some(()),
            Value::Path(path) => path.to_str()?.into(),
            _ => param.kind.format(value),
        };
        // The parser would take the closing quote for an escaped one.
        if param.kind == Kind::Text(Syntax::Formula) && text.ends_with('\\') {
            text.push(' ');
        }
        self.set(param.name, &text);
        Some(())
    }
}
