"""Times the installed package against the Rust library, and two threads against one.

The two sides of each ratio take turns, and the medians are compared.
"""

import argparse
import statistics
import subprocess
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sinew

ROUNDS = 21
FILES_PER_ROUND = 16


def time_reading(file: Path) -> tuple[float, float]:
    """Seconds to get the skeleton and the meshes as arrays, and to get every frame of the clips too."""
    start = time.perf_counter()
    scene = sinew.read(file)
    _ = scene.skeleton, scene.meshes
    reading = time.perf_counter() - start
    for clip in range(len(scene.clips)):
        scene.sample(clip)
    return reading, time.perf_counter() - start


def compare_reading(library: Path, file: Path) -> None:
    ours, theirs = [], []
    with subprocess.Popen([library], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust:
        assert rust.stdin and rust.stdout
        for _ in range(ROUNDS):
            print(file, file=rust.stdin, flush=True)
            theirs.append([float(seconds) for seconds in rust.stdout.readline().split()])
            ours.append(time_reading(file))
    for column, work in enumerate(["reading", "with every frame"]):
        python, native = (statistics.median(times[column] for times in side) for side in (ours, theirs))
        print(f"  {work}: {python / native:.2f} times the library's {native * 1000:.1f} ms")


def time_converting(threads: ThreadPoolExecutor, file: Path) -> float:
    start = time.perf_counter()
    list(threads.map(lambda path: len(sinew.export_bytes(sinew.read(path), "out.glb")), [file] * FILES_PER_ROUND))
    return time.perf_counter() - start


def compare_threads(file: Path) -> None:
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        rounds = [(time_converting(one, file), time_converting(two, file)) for _ in range(ROUNDS // 3)]
    alone, paired = map(statistics.median, zip(*rounds, strict=True))
    print(f"  two threads convert {alone / paired:.2f} times as many as one's {FILES_PER_ROUND / alone:.1f} a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the `time_reading` example, built for release")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sinew.SinewWarning)
    for file in arguments.files:
        print(f"{file.name}, {file.stat().st_size / 1e6:.1f} MB")
        compare_reading(arguments.library, file)
        compare_threads(file)


if __name__ == "__main__":
    main()
