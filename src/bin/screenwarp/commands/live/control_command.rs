//! What a running `live` can be told, by `screenwarp control` or by a line on standard input.

use std::str::FromStr;

use anyhow::{Error, bail};
use serde::{Deserialize, Serialize};

#[derive(Clone, clap::Subcommand, Deserialize, Serialize)]
pub enum ControlCommand {
    /// Begin a cue
    Trigger,
    /// Start the animation again
    Restart,
    /// Show the camera without the effect, or with it again
    Bypass {
        /// [default: the other of the two]
        #[arg(value_name = "on|off", value_parser = clap::builder::BoolishValueParser::new(), action = clap::ArgAction::Set, hide_possible_values = true)]
        is_on: Option<bool>,
    },
    /// Change to a preset
    Preset { name: String },
    /// Set a property
    Set {
        name: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Forget the value that you gave a property
    Reset { name: String },
    /// Finish the recording and end
    Quit,
}

impl FromStr for ControlCommand {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self, Error> {
        let first_word = |text: &str| {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            (word.to_lowercase(), rest.trim().to_owned())
        };
        let (verb, rest) = first_word(line);
        let (name, value) = first_word(&rest);
        Ok(match (verb.as_str(), name.as_str(), value.as_str()) {
            ("trigger", "", _) => Self::Trigger,
            ("restart", "", _) => Self::Restart,
            ("quit", "", _) => Self::Quit,
            ("bypass", "" | "on" | "off", "") => Self::Bypass {
                is_on: (!name.is_empty()).then_some(name == "on"),
            },
            ("preset", ..) if !name.is_empty() => Self::Preset { name: rest },
            ("reset", _, "") if !name.is_empty() => Self::Reset { name },
            ("set", ..) if !name.is_empty() => Self::Set {
                value: value.trim_matches('"').into(),
                name,
            },
            _ => bail!(
                "\"{line}\" is not a command; they are trigger, restart, bypass, preset NAME, \
                 set NAME VALUE, reset NAME and quit"
            ),
        })
    }
}
