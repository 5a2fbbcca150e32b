//! The changes that the page can make to a look, and their history.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use screenwarp_engine::params::settings::PRESET;
use screenwarp_engine::params::{Kind, Param, Settings};
use screenwarp_media::Look;
use serde::Deserialize;

use crate::host::Host;

const MAX_UNDO_STEPS: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", tag = "action")]
pub enum Edit {
    /// Values as a user types them, by name. `None` resets one. Edits that follow each other
    /// with the same gesture, such as a drag, are undone together.
    Set {
        values: BTreeMap<String, Option<String>>,
        gesture: Option<String>,
    },
    Undo,
    Redo,
}

/// Where a text is wrong, in the UTF-16 units that a browser counts.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct TextError {
    message: String,
    pub place: Range<usize>,
}

#[derive(Default)]
pub struct History {
    pub undoable: VecDeque<Look>,
    pub redoable: VecDeque<Look>,
    last_gesture: Option<String>,
}

impl History {
    /// `params` are those that may be edited.
    pub fn apply(&mut self, edit: Edit, host: &dyn Host, params: &[&Param]) -> Result<()> {
        let before = host.look();
        let (from, to) = match edit {
            Edit::Undo => (&mut self.undoable, &mut self.redoable),
            Edit::Redo => (&mut self.redoable, &mut self.undoable),
            Edit::Set { values, gesture } => {
                let mut settings = before.settings.clone();
                for (name, text) in &values {
                    let param = params.iter().find(|param| param.name == name);
                    let param = param.with_context(|| format!("There is no control \"{name}\""))?;
                    change(&mut settings, param, text.as_deref())?;
                }
                host.set_look(before.changed_to(settings)?)?;
                self.record(before, gesture);
                return Ok(());
            }
        };
        if let Some(look) = from.back() {
            host.set_look(look.clone())?;
            from.pop_back();
            to.push_back(before);
        }
        self.last_gesture = None;
        Ok(())
    }

    fn record(&mut self, before: Look, gesture: Option<String>) {
        if gesture.is_none() || gesture != self.last_gesture {
            self.undoable.push_back(before);
        }
        if self.undoable.len() > MAX_UNDO_STEPS {
            self.undoable.pop_front();
        }
        self.redoable.clear();
        self.last_gesture = gesture;
    }
}

fn change(settings: &mut Settings, param: &Param, text: Option<&str>) -> Result<()> {
    let Some(text) = text else {
        settings.reset(param);
        return Ok(());
    };
    ensure!(
        !matches!(param.kind, Kind::File(_)),
        "The page cannot name a file; give --{} when you start the command",
        param.name
    );
    if let Err(error) = settings.set_text(param.name, text) {
        let Kind::Text(syntax) = param.kind else {
            return Err(error.into());
        };
        let units = |bytes: usize| text[..bytes].encode_utf16().count();
        return Err(match syntax.error_place(text) {
            // The further lines of a message only point at the place.
            Some(place) => TextError {
                message: error.to_string().lines().take(1).collect(),
                place: units(place.start)..units(place.end),
            }
            .into(),
            None => error.into(),
        });
    }
    if param == PRESET {
        settings.yield_to_preset();
    }
    Ok(())
}
