"""Each operation gives the bytes and the report that its command does."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, SAMPLES, command

import sinew
from sinew import options

BODY, JACKET, WALK = (SAMPLES / name for name in ["body.fbx", "jacket.glb", "walk.fbx"])


def assert_holds(report, expected):
    """Every key of the command's JSON is a field with the same value."""
    if isinstance(expected, dict) and not isinstance(report, dict):
        for key, value in expected.items():
            assert_holds(getattr(report, key), value)
    elif isinstance(expected, list):
        for item, value in zip(report, expected, strict=True):
            assert_holds(item, value)
    else:
        assert (str(report) if isinstance(report, Path) else report) == expected


def assert_exports_as(scene, expected):
    (written,) = sinew.export(scene, "ours.glb")
    assert written.read_bytes() == Path(expected.pop("files")[0]).read_bytes()


def test_rebind(body, jacket):
    flags = "--hide-body", "--push-out", "3mm", "--fit-report", "--merge"
    expected = command("rebind", BODY, JACKET, *flags, "-o", "theirs.glb")
    dressed, report = sinew.rebind(body, [jacket], hide_body=True, push_out="3mm", fit_report=True, merge=True)
    assert_exports_as(dressed, expected)
    assert_holds(report, expected)
    assert report.removed_triangles > 0


@pytest.mark.parametrize("has_target", [True, False])
def test_retarget(walk, body, has_target):
    flags, keys = (["--to", BODY, "--lock-feet"], {"lock_feet": True}) if has_target else ([], {})
    expected = command("retarget", WALK, *flags, "--mirror", "--root-motion", "extract", "-o", "theirs.glb")
    moved, report = sinew.retarget(walk, body if has_target else None, mirror=True, root_motion="extract", **keys)
    assert_exports_as(moved, expected)
    assert_holds(report, {key: it for key, it in expected["pairs"][0].items() if key not in ("source", "target")})
    assert report.travel[0].clip == "walk"


def test_edit(walking):
    (path,) = sinew.export(walking, "walking.glb")
    flags = "--trim", "..16f", "--reduce-keys", "1mm", "--max-influences", "2"
    expected = command("convert", path, *flags, "-o", "theirs.glb")
    edited, report = sinew.edit(sinew.read(path), trim="..16f", reduce_keys="1mm", max_influences=2)
    assert_exports_as(edited, expected)
    assert_holds(report, expected)


def test_pack(walking):
    (path,) = sinew.export(walking, "walking.glb")
    expected = command("pack", path, "--error", "1mm", "--loop", "walk", "-o", "theirs")
    assert_holds(sinew.pack(sinew.read(path), "ours", error="1mm", loops=["walk"]), expected)
    ours, theirs = ({file.name: file.read_bytes() for file in Path(it).iterdir()} for it in ("ours", "theirs"))
    assert ours == theirs
    assert sinew.pack(walking, "named", name="hero").rig.file == "hero.rig"
    assert sinew.pack(walking, "more", rig="named/hero.rig").rig is None


@pytest.mark.filterwarnings("ignore:FBX cannot mark")
def test_export_like_the_source():
    command("convert", BODY, "--like-source", "-o", "theirs/body.fbx")
    ours = sinew.export_bytes(sinew.read(BODY, polygons=True), "body.fbx", like_source=True)
    assert ours == {"body.fbx": Path("theirs/body.fbx").read_bytes()}


def test_check(body):
    assert sinew.check(body)
    assert not sinew.check(BODY, scale=100)
    report = sinew.check(body, max_size="1m")
    assert [finding.code for finding in report.findings] == ["implausible-size"]
    assert sinew.check(body, max_size="1m", allow=["implausible-size"]).allowed == report.findings


def test_build_shares_its_cache_with_the_command():
    shutil.copytree(SAMPLES, "art", ignore=shutil.ignore_patterns("out"))
    assert {job.status for job in sinew.build("art", threads=2).jobs} == {"built"}
    assert_holds(sinew.build("art"), command("build", "art"))
    assert [clip.name for clip in sinew.read("art/out/hero.glb").clips] == ["walk"]


def test_bytes_with_side_files_read_as_the_file_does(body):
    files = sinew.export_bytes(body, "art/body.gltf")
    sinew.export(body, "art/body.gltf")
    on_disk = sinew.read("art/body.gltf")
    shutil.rmtree("art")
    in_memory = sinew.read_bytes(bytearray(files.pop("art/body.gltf")), "art/body.gltf", files=files)
    assert sinew.export_bytes(in_memory, "a.glb") == sinew.export_bytes(on_disk, "a.glb")


@pytest.mark.parametrize(
    ("keywords", "tables"),
    [
        (options.ImportOptions, ["ImportOptions"]),
        (options._Fit, ["FitOptions"]),
        (options._FitCheck, ["FitCheckOptions"]),
        (options.RetargetOptions, ["RetargetOptions", "MotionOptions"]),
        (options.EditOptions, ["EditOptions"]),
        (options.ExportOptions, ["ExportOptions"]),
        (options.PackOptions, ["PackOptions"]),
    ],
)
def test_the_keywords_are_the_keys_of_the_manifest(keywords, tables):
    schema = json.loads((ROOT / "docs/sinew.schema.json").read_text(encoding="utf-8"))["definitions"]
    keys = {key.replace("-", "_") for table in tables for key in schema[table]["properties"]}
    assert set(keywords.__annotations__) == keys - {"set"}
