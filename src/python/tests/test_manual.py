"""The manual's examples, the command and the notebook's view."""

import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, ROOT, SAMPLES, command

import sinew

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
INPUTS = [str(SAMPLES / name) for name in ["body.fbx", "jacket.glb", "walk.fbx"]]


def test_the_examples_run(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["dress.py", *INPUTS])
    names = {}
    for example in EXAMPLES:
        exec(example, names)
    assert "walk" in capsys.readouterr().out
    assert [clip.name for clip in sinew.read("hero.glb").clips] == ["walk"]
    assert Path("hero/walk.clip").exists()
    assert np.allclose(names["skinned"][..., 3], 1)
    assert [clip.name for clip in names["hero"].clips] == ["take", "walk"]


@pytest.mark.skipif(not ("BPY" in os.environ or "CI" in os.environ), reason="$BPY names no Python with bpy")
def test_the_first_example_runs_inside_blender():
    shutil.copytree(Path(sinew.__file__).parent, "sinew")
    opening = "bpy.ops.import_scene.gltf(filepath='hero.glb')\nprint('actions:', *bpy.data.actions.keys())"
    script = f"import bpy\n{EXAMPLES[0]}\n{opening}"
    done = subprocess.run([os.environ["BPY"], "-c", script, *INPUTS], capture_output=True, text=True, check=True)
    assert "actions: walk" in done.stdout


@pytest.mark.parametrize("start", [[COMMAND], [sys.executable, "-m", "sinew"]])
def test_the_command_has_its_exit_codes_and_names_itself_in_build_files(start):
    def run(*arguments):
        return subprocess.run([*start, *arguments], capture_output=True).returncode

    assert (run("--version"), run("inspect", "nobody.fbx"), run("--nonsense")) == (0, 1, 2)
    assert run("jobs", SAMPLES, "--output", "out", "--ninja", "build.ninja") == 0
    assert str(COMMAND) in Path("build.ninja").read_text()


def test_a_changed_module_makes_a_build_run_again():
    shutil.copytree(Path(sinew.__file__).parent, "sinew")
    Path("sinew.toml").write_text(f"[characters.a]\nbody = '{SAMPLES / 'walk.glb'}'\nformats = ['glb']\n")

    def status():
        script = "import sinew; print(sinew.build().jobs[0].status)"
        return subprocess.check_output([sys.executable, "-c", script], text=True).strip()

    assert [status(), status()] == ["built", "up-to-date"]
    with Path("sinew", Path(sinew._native.__file__).name).open("ab") as module:
        module.write(b"\0")
    assert status() == "built"


def test_a_notebook_gets_the_page_of_the_preview_command(walk):
    command("preview", SAMPLES / "walk.fbx", "-o", "walk.html")
    (page,) = re.findall(r'srcdoc="([^"]*)"', walk._repr_html_())
    assert html.unescape(page) == Path("walk.html").read_text(encoding="utf-8")
