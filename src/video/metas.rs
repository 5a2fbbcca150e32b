//! Which metas go with a warped frame.

use gst::meta::MetaAPI;
use gst_video::{
    VideoAFDMeta, VideoBarMeta, VideoCropMeta, VideoMeta, VideoOverlayCompositionMeta,
};

/// Metas with no tags but these still hold after the picture has moved.
const POSITION_FREE_TAGS: [&str; 2] = ["video", "colorspace"];

/// Some are tagged with a size, but describe the frame or what is drawn over it, not the scene.
pub fn holds_after_warp(meta: &gst::MetaRef<gst::Meta>) -> bool {
    let of_the_frame = [
        VideoAFDMeta::meta_api(),
        VideoBarMeta::meta_api(),
        VideoOverlayCompositionMeta::meta_api(),
    ];
    let mut tags = meta.tags().iter();
    of_the_frame.contains(&meta.api()) || tags.all(|tag| POSITION_FREE_TAGS.contains(&tag.as_str()))
}

/// A buffer to write to that is laid out like `input`, for layouts that no pool has.
pub fn twin_of(input: &gst::BufferRef) -> Option<gst::Buffer> {
    let mut twin = input.copy_deep().ok()?;
    let layout = [VideoMeta::meta_api(), VideoCropMeta::meta_api()];
    twin.make_mut().foreach_meta_mut(|meta| {
        let meta = meta.as_meta_ref();
        std::ops::ControlFlow::Continue(
            match layout.contains(&meta.api()) || holds_after_warp(&meta) {
                true => gst::buffer::BufferMetaForeachAction::Keep,
                false => gst::buffer::BufferMetaForeachAction::Remove,
            },
        )
    });
    Some(twin)
}
