"""Converts files with sinew, has Blender open both sides, and prints the differences. Run it through `check`."""

import argparse
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import character
from compare import ASPECTS, differences
from importers import UNREAD_SOCKETS, Importer, importers_of, open_file
from naming import with_names
from snapshot import Plan, Snapshot, add_clip_file, make_plan, take_snapshot

# An output's extension, then the options of `convert`.
Route = tuple[str, ...]

PLAIN_ROUTES: list[Route] = [("glb",), ("fbx",)]
ALL_ROUTES: list[Route] = [
    *PLAIN_ROUTES,
    ("fbx", "--like-source"),
    *(("fbx", "--engine", engine) for engine in ("unreal", "unity", "godot", "blender")),
]

# Conversions that change the generated character, each with an aspect that has to notice.
FAULTS: list[tuple[Route, str]] = [
    (("fbx", "--scale", "1.001"), "bones"),
    (("glb", "--max-influences", "3"), "vertices"),
    (("glb", "--scale", "1.001"), "shape keys"),
    (("fbx", "--trim", "1f.."), "actions"),
    (("glb", "--drop-meshes"), "materials"),
]

# Lines printed for each aspect: one fault often repeats on every bone or material.
DIFFERENCES_SHOWN = 4


class Refused(Exception):
    """sinew or Blender could not read a file."""


@dataclass(frozen=True)
class Source:
    path: Path
    plan: Plan
    # What each importer makes of the file, or the scene that it was written from.
    readings: dict[str, Snapshot]


def read_source(path: Path) -> Source:
    plan, readings, reason = None, {}, ""
    takes: list[str] = []
    for importer in importers_of(path):
        try:
            clips = open_file(path, importer, takes)
        except RuntimeError as error:
            reason = _last_line(str(error))
            continue
        if plan is None:
            plan, takes = make_plan(clips), list(clips)
        readings[importer.value] = take_snapshot(clips, plan)
    if plan is None:
        raise Refused(f"Blender cannot open the source: {reason}")
    return Source(path, plan, readings)


def read_export(path: Path, importer: Importer, source: Source) -> Snapshot:
    """Includes the files beside it, as some engines get one for each clip."""
    takes = list(next(iter(source.readings.values())).clip_seconds)
    files = [path, *sorted({*path.parent.glob(f"*{path.suffix}")} - {path})]
    try:
        snapshots = [take_snapshot(open_file(file, importer, takes), source.plan) for file in files if file.exists()]
    except RuntimeError as error:
        raise Refused(f"{importer.value} cannot open the export: {_last_line(str(error))}") from error
    return reduce(add_clip_file, snapshots)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def report(title: str, source: Source, export: Snapshot, unread: tuple[str, ...]) -> bool:
    """Where Blender's importers disagree on the source, an export may side with either."""
    lines, passed = [], True
    for aspect in (aspect for aspect in ASPECTS if aspect not in unread):
        found = {}
        for name, reading in source.readings.items():
            found[name] = differences(aspect, reading, export)
            if not found[name]:
                if len(found) > 1:
                    lines.append(f"{aspect}: the importers disagree on the source; this follows {name}")
                break
        else:
            passed = False
            for name, texts in found.items():
                lines += [f"{aspect}, against {name}: {text}" for text in texts[:DIFFERENCES_SHOWN]]
                if len(texts) > DIFFERENCES_SHOWN:
                    lines.append(f"{aspect}, against {name}: {len(texts) - DIFFERENCES_SHOWN} more")
    print(f"{'ok' if passed else 'DIFFERS':8}{title}", *lines, sep="\n          ", flush=True)
    return passed


@dataclass(frozen=True)
class Judge:
    sinew: str
    scratch: Path

    def convert(self, path: Path, route: Route) -> Path:
        extension, *options = route
        output = self.scratch / "export" / f"model.{extension}"
        shutil.rmtree(output.parent, ignore_errors=True)
        command = [self.sinew, "convert", str(path), "-o", str(output), *options]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if result.returncode:
            raise Refused(f"sinew failed: {result.stderr.strip()}")
        return output

    def exports(self, source: Source, routes: list[Route]) -> bool:
        passed = True
        for route in routes:
            title = f"{source.path.name} to {' '.join(route)}"
            try:
                output = self.convert(source.path, route)
                for importer in importers_of(output):
                    export = read_export(output, importer, source)
                    passed &= report(f"{title}, by {importer.value}", source, export, UNREAD_SOCKETS.get(importer, ()))
            except Refused as error:
                print(f"REFUSED {title}: {error}", flush=True)
                passed = False
        return passed

    def file(self, path: Path, routes: list[Route]) -> bool:
        try:
            source = read_source(with_names(path, self.scratch / "named"))
        except Refused as error:
            print(f"REFUSED {path.name}: {error}", flush=True)
            return False
        return self.exports(source, routes)

    def generated(self, routes: list[Route]) -> bool:
        clips = character.build(self.scratch)
        plan = make_plan(clips)
        readings = {"the scene": take_snapshot(clips, plan)}
        sources = [Source(path, plan, readings) for path in character.write(self.scratch)]
        results = [self.exports(source, routes) for source in sources]
        results += [self.notices(sources[-1], route, aspect) for route, aspect in FAULTS]
        return all(results)

    def notices(self, source: Source, route: Route, aspect: str) -> bool:
        """Shows that the judge can fail."""
        output = self.convert(source.path, route)
        export = read_export(output, importers_of(output)[0], source)
        found = [text for reading in source.readings.values() for text in differences(aspect, reading, export)]
        print(f"{'noticed' if found else 'MISSED':8}{' '.join(route)} in the {aspect}", *found[:1], sep=": ")
        return bool(found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sinew", required=True, help="the command to judge")
    parser.add_argument("--scratch", required=True, type=Path, help="a folder for the exports")
    parser.add_argument("--generated", action="store_true", help="also judge a character that Blender writes")
    parser.add_argument("--all-routes", action="store_true", help="also export for each engine, and like the source")
    parser.add_argument("files", nargs="*", type=Path)
    arguments = parser.parse_args()
    judge = Judge(arguments.sinew, arguments.scratch)
    routes = ALL_ROUTES if arguments.all_routes else PLAIN_ROUTES
    results = [judge.generated(routes)] if arguments.generated else []
    results += [judge.file(path.resolve(), routes) for path in arguments.files]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
