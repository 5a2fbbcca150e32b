"""Times Intel IPP's ippiRemap on 8-bit I420, with the same lines as `opencv_remap.py`.

IPP has no threads of its own, so each thread takes a band of every plane.
"""

import ctypes
import importlib.metadata
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from opencv_remap import PLANES, Array, spiral

LINEAR = 2


class Size(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))


class Rect(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int), ("size", Size))


def load_ipp() -> ctypes.CDLL:
    """IPP looks beside itself for its processor's code, under a name that the wheel lacks."""
    minor = importlib.metadata.version("ipp").split(".")[1]
    with tempfile.TemporaryDirectory() as folder:
        for path in Path(sys.prefix, "lib").glob("libipp*.so.12"):
            for name in (path.name, f"{path.name}.{minor}"):
                Path(folder, name).symlink_to(path)
        libraries = [
            ctypes.CDLL(f"{folder}/libipp{name}.so.12", ctypes.RTLD_GLOBAL)
            for name in ("core", "s", "i")
        ]
    return libraries[-1]


IPP = load_ipp()


def rows(array: Array) -> tuple[ctypes.c_void_p, int]:
    return ctypes.c_void_p(array.ctypes.data), array.strides[0]


def remap(source: Array, xs: Array, ys: Array, target: Array) -> None:
    size, (start, stride) = Size(*source.shape[::-1]), rows(source)
    status = IPP.ippiRemap_8u_C1R(
        start,
        size,
        stride,
        Rect(0, 0, size),
        *rows(xs),
        *rows(ys),
        *rows(target),
        Size(*target.shape[::-1]),
        LINEAR,
    )
    if status != 0:
        raise RuntimeError(f"ippiRemap gave the status {status}")


def prepare(words: list[str]) -> Callable[[], float]:
    """Returns a function that warps a frame at each angle, and gives the seconds per frame."""
    name, width, height, _, threads, *angles = words
    random = np.random.default_rng(0)
    shapes = [(int(height) // n, int(width) // n) for n, _ in PLANES[name]]
    sources = [random.integers(0, 256, shape).astype(np.uint8) for shape in shapes]
    targets = [source.copy() for source in sources]
    frames = []
    for angle in angles:
        maps = {}
        for down, across in set(shapes):
            xs, ys = spiral(across, down, float(angle))
            # IPP skips what lies outside, so the maps repeat the edges, as the others do.
            maps[down, across] = xs.clip(0, across - 1), ys.clip(0, down - 1)
        bands: list[list[Callable[[], None]]] = [[] for _ in range(int(threads))]
        for source, target, shape in zip(sources, targets, shapes, strict=True):
            parts = [np.array_split(array, len(bands)) for array in (*maps[shape], target)]
            for band, *own in zip(bands, *parts, strict=True):
                band.append(partial(remap, source, *own))
        frames.append(bands)
    pool = ThreadPoolExecutor(int(threads))

    def draw(band: list[Callable[[], None]]) -> None:
        for plane in band:
            plane()

    def seconds_per_frame() -> float:
        start = time.perf_counter()
        for first, *others in frames:
            helpers = [pool.submit(draw, band) for band in others]
            draw(first)
            for helper in helpers:
                helper.result()
        return (time.perf_counter() - start) / len(frames)

    return seconds_per_frame


def main() -> None:
    _, *words = sys.stdin.readline().split()
    seconds_per_frame = prepare(words)
    print(f"IPP {importlib.metadata.version('ipp')}", flush=True)
    for _ in sys.stdin:
        print(seconds_per_frame(), flush=True)


if __name__ == "__main__":
    main()
