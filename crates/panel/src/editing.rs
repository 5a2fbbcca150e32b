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
    /// The look that the last edit left. In `live`, a key or `screenwarp control` can change it afterwards.
    known: Option<Look>,
}

impl History {
    /// Returns the host's look. A change that was not made on the page becomes a step of its own.
    pub fn catch_up(&mut self, host: &dyn Host) -> Look {
        let look = host.look();
        if let Some(known) = self.known.replace(look.clone())
            && !known.settings.has_same_user_values(&look.settings)
        {
            self.record(known, None);
        }
        look
    }

    /// Reads the preset `name` again for every look that has it, as it has just been saved anew.
    pub fn reload_preset(&mut self, name: &str, host: &dyn Host) -> Result<()> {
        let mut current = host.look();
        for look in self
            .undoable
            .iter_mut()
            .chain(&mut self.redoable)
            .chain([&mut current])
        {
            if PRESET.kind.format(&look.settings.get(PRESET)) == name {
                let mut settings = look.settings.clone();
                settings.set_text(PRESET.name, name)?;
                *look = look.changed_to(settings)?;
            }
        }
        host.set_look(current)
    }

    /// `params` are those that may be edited.
    pub fn apply(&mut self, edit: Edit, host: &dyn Host, params: &[&Param]) -> Result<()> {
        let before = self.catch_up(host);
        let result = self.carry_out(edit, before, host, params);
        self.known = Some(host.look());
        result
    }

    fn carry_out(
        &mut self,
        edit: Edit,
        before: Look,
        host: &dyn Host,
        params: &[&Param],
    ) -> Result<()> {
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
