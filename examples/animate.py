"""Animates a property with a control binding and records it. The plugin must be installed."""

import sys

import gi  # type: ignore[import-not-found]

gi.require_version("Gst", "1.0")
gi.require_version("GstController", "1.0")
from gi.repository import Gst, GstController  # type: ignore[import-not-found]


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(
        "videotestsrc pattern=smpte75 num-buffers=90 ! screenwarp name=warp mode=twist"
        " ! jpegenc ! matroskamux ! filesink location=animate.mkv"
    )
    warp = pipeline.get_by_name("warp")

    source = GstController.InterpolationControlSource(mode=GstController.InterpolationMode.LINEAR)
    for seconds, radians in [(0, 0.0), (1, 6.0), (2, 0.0)]:
        source.set(seconds * Gst.SECOND, radians)
    # An absolute binding takes the property's own unit. Any other would take 0 to 1 for its range.
    warp.add_control_binding(
        GstController.DirectControlBinding.new_absolute(warp, "rotation", source)
    )

    pipeline.set_state(Gst.State.PLAYING)
    end = pipeline.get_bus().poll(Gst.MessageType.EOS | Gst.MessageType.ERROR, Gst.CLOCK_TIME_NONE)
    pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        sys.exit(end.parse_error().gerror.message)


if __name__ == "__main__":
    main()
