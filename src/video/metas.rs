//! What a frame's metas say, and which of them go with the warped frame.

use glib::translate::IntoGlib;
use gst::meta::MetaAPI;
use gst_video::{
    VideoAFDMeta, VideoBarMeta, VideoCropMeta, VideoMeta, VideoOverlayCompositionMeta,
    VideoRegionOfInterestMeta,
};
use screenwarp_engine::animation::follow::Subject;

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

/// Gives `output` those metas of `input` that hold after a warp.
pub fn copy(input: &gst::BufferRef, output: &mut gst::BufferRef) {
    for meta in input.iter_meta::<gst::Meta>().filter(holds_after_warp) {
        // A meta that cannot be copied is left out.
        let _ = meta.transform(output, &gst::meta::MetaTransformCopy::new(..));
    }
}

/// The regions of interest that have `label`, or all of them for `any`. Their places count from the pixel `origin`.
pub fn regions(buffer: &gst::BufferRef, label: &str, origin: [usize; 2]) -> Vec<Subject> {
    let wanted = glib::Quark::try_from_str(label).map(IntoGlib::into_glib);
    // SAFETY: the pointer is to the meta. The bindings' own getter panics on a region with no label.
    let has_label = |meta: &gst::MetaRef<VideoRegionOfInterestMeta>| {
        Some(unsafe { (*meta.as_ptr()).roi_type }) == wanted
    };
    let metas =
        (buffer.iter_meta()).filter(|meta| label.eq_ignore_ascii_case("any") || has_label(meta));
    let boxes = metas
        .map(|meta| meta.rect())
        .filter(|&(_, _, width, height)| width > 0 && height > 0);
    let subjects = boxes.map(|(x, y, width, height)| {
        let corner = [0, 1].map(|axis| f64::from([x, y][axis]) - origin[axis] as f64);
        Subject::in_box(corner, [width, height].map(f64::from))
    });
    subjects.collect()
}

/// Offers overlays as metas in `query` if `downstream` does, so that they are not burnt in and warped.
pub fn offer_overlays(downstream: &gst::query::Allocation, query: &mut gst::query::Allocation) {
    let api = VideoOverlayCompositionMeta::meta_api();
    let offer = downstream.allocation_metas().find(|meta| meta.0 == api);
    if let (Some((_, parameters)), false) = (offer, takes_overlays(query)) {
        query.add_allocation_meta::<VideoOverlayCompositionMeta>(parameters);
    }
}

pub fn takes_overlays(query: &gst::query::Allocation) -> bool {
    query
        .find_allocation_meta::<VideoOverlayCompositionMeta>()
        .is_some()
}

/// A filter's base class removes every meta from the `query` that it decides on. This keeps that of overlays.
pub fn keeping_overlays<T>(
    query: &mut gst::query::Allocation,
    decide: impl FnOnce(&mut gst::query::Allocation) -> T,
) -> T {
    let mut saved = gst::query::Allocation::new(None, false);
    offer_overlays(query, &mut saved);
    let result = decide(query);
    offer_overlays(&saved, query);
    result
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
