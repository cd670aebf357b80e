"""Times the installed package against the Rust library, and two threads against one.

The two sides of each ratio take turns, and the medians are compared.
"""

import argparse
import statistics
import subprocess
import time
import warnings
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import sinew

ROUNDS = 21
FILES_PER_ROUND = 16

warnings.simplefilter("ignore", sinew.SinewWarning)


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


def convert(file: Path) -> None:
    sinew.export_bytes(sinew.read(file), "out.glb")


def time_converting(workers: Executor, file: Path) -> float:
    start = time.perf_counter()
    list(workers.map(convert, [file] * FILES_PER_ROUND))
    return time.perf_counter() - start


def compare_threads(file: Path) -> None:
    """Processes share no GIL, so they show what the machine has to give."""
    with ProcessPoolExecutor(2) as processes, ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        rounds = [[time_converting(workers, file) for workers in (processes, one, two)] for _ in range(ROUNDS // 3)]
    apart, alone, paired = map(statistics.median, zip(*rounds, strict=True))
    print(f"  files converted, over one thread's: two threads {alone / paired:.2f}, two processes {alone / apart:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the `time_reading` example, built for release")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    for file in arguments.files:
        print(f"{file.name}, {file.stat().st_size / 1e6:.1f} MB")
        compare_reading(arguments.library, file)
        compare_threads(file)


if __name__ == "__main__":
    main()
