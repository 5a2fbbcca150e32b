//! How the command learns when an element's cues play. It asks through GStreamer, as the element may
//! come from an installed copy of the plugin, whose types are not those built into the command.

use std::ops::Range;

use gst::prelude::*;

use super::super::controls::Store;
use screenwarp_engine::animation::time::Nanos;

const NAME: &str = "screenwarp-cue-spans";

/// When the cues of a started `element` play, in a stream that lasts `duration`.
#[cfg(feature = "cli")]
pub fn ask(element: &gst::Element, duration: Nanos) -> Option<Vec<Range<Nanos>>> {
    let question = gst::Structure::builder(NAME).field("duration", duration);
    let mut query = gst::query::Custom::new(question.build());
    element.query(&mut query).then_some(())?;
    let ends = query.structure()?.get::<gst::ArrayRef>("ends").ok()?;
    (ends.as_chunks().0.iter())
        .map(|[start, end]| Some(start.get().ok()?..end.get().ok()?))
        .collect()
}

/// `None` for any other query.
pub fn answer(store: &Store, query: &mut gst::QueryRef) -> Option<()> {
    let question = query.structure().filter(|fields| fields.has_name(NAME))?;
    let spans = spans(store, question.get("duration").ok()?)?;
    let ends = spans.into_iter().flat_map(|span| [span.start, span.end]);
    let ends = gst::Array::from_values(ends.map(|end| end.to_send_value()));
    query.structure_mut().set("ends", ends);
    Some(())
}

fn spans(store: &Store, duration: Nanos) -> Option<Vec<Range<Nanos>>> {
    let settings = store.lock().settings.clone();
    let mode = settings.mode(&settings.timing.curves(Some(duration)).ok()?);
    let listed = settings.timing.listed(Some(duration)).ok()?;
    let cues = listed.chunks(1 + usize::from(mode.is_switched()));
    let cues = cues.map(|cues| mode.cue(cues[0], cues.get(1).copied()));
    let spans = cues.map(|cue| cue.start..cue.start.saturating_add(cue.length));
    Some(spans.collect())
}
