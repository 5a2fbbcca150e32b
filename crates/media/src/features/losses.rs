//! Gathers what is lost into one warning for each cause.

use std::collections::BTreeMap;

use super::feature::{Feature, Place};
use super::table::Handling;
use crate::log::Log;

/// The names of what is lost, by the clause that says why.
#[derive(Default)]
pub struct Losses(BTreeMap<String, Vec<String>>);

impl Losses {
    pub fn add(&mut self, name: String, cause: &str) {
        let names = self.0.entry(cause.into()).or_default();
        names.extend(Some(name).filter(|name| !names.contains(name)));
    }

    /// For a feature that an output lacks. `track` names its track, unless that is the video.
    /// `cause` counts for one that other outputs would keep.
    pub fn add_feature(&mut self, feature: &Feature, track: Option<&str>, cause: &str) {
        let cause = match feature.handling() {
            Handling::Implied | Handling::Copied => return,
            Handling::Untrue => "which a warp makes untrue",
            Handling::Unknown if feature.place != Place::Role => "which screenwarp does not know",
            _ => cause,
        };
        let name = match (feature.name(), track) {
            (name, _) if feature.place == Place::Role => {
                format!("the mark of {} as {name}", track.unwrap_or("the video"))
            }
            (name, Some(track)) => format!("{name} of {track}"),
            (name, None) => name,
        };
        self.add(name, cause);
    }

    pub fn warn(self, log: &Log) {
        for (cause, mut names) in self.0 {
            let last = names.pop().unwrap_or_default();
            let and = if names.is_empty() { "" } else { " and " };
            let others = names.join(", ");
            log.warn(format!("the output loses {others}{and}{last}, {cause}"));
        }
    }
}
