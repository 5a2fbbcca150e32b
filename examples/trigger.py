"""Triggers a swirl from application code and records it. The plugin must be installed."""

import sys
import time

import gi  # type: ignore[import-not-found]

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # type: ignore[import-not-found]


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(
        "videotestsrc is-live=true pattern=smpte75 num-buffers=90"
        " ! screenwarp name=warp preset=teleport cues=manual"
        " ! jpegenc ! matroskamux ! filesink location=trigger.mkv"
    )
    warp = pipeline.get_by_name("warp")
    pipeline.set_state(Gst.State.PLAYING)

    # A second in, as if the player had stepped on a teleporter.
    time.sleep(1)
    warp.emit("trigger")

    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    end = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
    pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        sys.exit(end.parse_error().gerror.message)


if __name__ == "__main__":
    main()
