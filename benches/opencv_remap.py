"""Times OpenCV's remap for the speed benchmark, which drives it through standard input.

A line `case FORMAT WIDTH HEIGHT INTERPOLATION THREADS ANGLE...` makes the maps, and is
answered with the version. A line `run` warps a frame at each angle with float maps and again
with fixed-point maps, and is answered with the faster way's seconds per frame.
"""

import sys
import time
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# For each plane: how many pixels a sample spans, and its channels.
PLANES = {
    "I420": [(1, 1), (2, 1), (2, 1)],
    "I420_10LE": [(1, 1), (2, 1), (2, 1)],
    "NV12": [(1, 1), (2, 2)],
    "P010_10LE": [(1, 1), (2, 2)],
    "RGBx": [(1, 4)],
}
INTERPOLATIONS = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}

Array = NDArray[Any]
Maps = tuple[Array, Array]


def spiral(width: int, height: int, angle: float) -> Maps:
    """Where each sample of a plane is read from."""
    x, y = np.meshgrid(
        (np.arange(width) + 0.5) / width - 0.5, (np.arange(height) + 0.5) / height - 0.5
    )
    turn = angle * np.hypot(x, y)
    sin, cos = np.sin(turn), np.cos(turn)
    source_x = (x * cos + y * sin + 0.5) * width - 0.5
    source_y = (y * cos - x * sin + 0.5) * height - 0.5
    return source_x.astype(np.float32), source_y.astype(np.float32)


@dataclass
class Case:
    """The planes of one frame, and each kind of map for each angle and plane."""

    planes: list[tuple[Array, Array]]
    kinds: list[list[list[Maps]]]
    interpolation: int

    def seconds_per_frame(self, frames: list[list[Maps]]) -> float:
        start = time.perf_counter()
        for maps in frames:
            for (source, target), (first, second) in zip(self.planes, maps, strict=True):
                cv2.remap(source, first, second, self.interpolation, target, cv2.BORDER_REPLICATE)
        return (time.perf_counter() - start) / len(frames)


def prepare(words: list[str]) -> Case:
    name, width, height, interpolation, threads, *angles = words
    cv2.setNumThreads(int(threads))
    dtype = np.uint16 if name.endswith("LE") else np.uint8
    random = np.random.default_rng(0)
    shapes = [(int(height) // n, int(width) // n, channels) for n, channels in PLANES[name]]
    sources = [random.integers(0, 256, shape).astype(dtype) for shape in shapes]

    floats, fixed = {}, {}
    for angle in set(angles):
        # U and V share a map, which keeps it in the cache.
        maps = {shape: spiral(shape[1], shape[0], float(angle)) for shape in set(shapes)}
        packed = {shape: cv2.convertMaps(x, y, cv2.CV_16SC2) for shape, (x, y) in maps.items()}
        floats[angle] = [maps[shape] for shape in shapes]
        fixed[angle] = [packed[shape] for shape in shapes]
    planes = [(source, source.copy()) for source in sources]
    kinds = [[kind[angle] for angle in angles] for kind in (floats, fixed)]
    return Case(planes, kinds, INTERPOLATIONS[interpolation])


def main() -> None:
    case = Case([], [], 0)
    for line in sys.stdin:
        command, *words = line.split()
        if command == "case":
            case = prepare(words)
            print(f"OpenCV {cv2.__version__}", flush=True)
        else:
            print(min(case.seconds_per_frame(kind) for kind in case.kinds), flush=True)


if __name__ == "__main__":
    main()
