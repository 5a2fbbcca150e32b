//! Triggers a swirl from application code and records it, with the plugin built into the program.
//!
//! ```sh
//! cargo run --release --example trigger
//! ```

use gst::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    gst::init()?;
    gstscreenwarp::plugin_register_static()?;
    let pipeline = gst::parse::launch(
        "videotestsrc is-live=true pattern=smpte75 num-buffers=90 \
         ! screenwarp name=warp preset=teleport cues=manual \
         ! jpegenc ! matroskamux ! filesink location=trigger.mkv",
    )?;
    let bin = pipeline.downcast_ref::<gst::Bin>().ok_or("no bin")?;
    let warp = bin.by_name("warp").ok_or("no warp")?;
    let bus = pipeline.bus().ok_or("no bus")?;
    pipeline.set_state(gst::State::Playing)?;

    // A second in, as if the player had stepped on a teleporter.
    std::thread::sleep(std::time::Duration::from_secs(1));
    warp.emit_by_name::<()>("trigger", &[]);

    let end = bus.timed_pop_filtered(None, &[gst::MessageType::Eos, gst::MessageType::Error]);
    pipeline.set_state(gst::State::Null)?;
    match end.as_ref().map(|message| message.view()) {
        Some(gst::MessageView::Error(error)) => Err(error.error().into()),
        _ => Ok(()),
    }
}
