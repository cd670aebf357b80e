import json
import subprocess
import sys
from pathlib import Path

import pytest

import sinew

ROOT = Path(__file__).resolve().parents[3]
SAMPLES = ROOT / "samples"
COMMAND = Path(sys.executable).with_name("sinew")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def body():
    return sinew.read(SAMPLES / "body.fbx")


@pytest.fixture(scope="session")
def jacket():
    return sinew.read(SAMPLES / "jacket.glb")


@pytest.fixture(scope="session")
def walk():
    return sinew.read(SAMPLES / "walk.fbx")


@pytest.fixture(scope="session")
def walking(walk, body):
    return sinew.retarget(walk, body)[0]


def command(*arguments):
    """The JSON of the installed command, without the keys that no report has."""
    done = subprocess.run([COMMAND, *map(str, arguments), "--json"], capture_output=True, check=True)
    return {key: value for key, value in json.loads(done.stdout).items() if key != "warnings"}


def refusal(function, *args, **kwargs):
    with pytest.raises(sinew.Error) as raised:
        function(*args, **kwargs)
    return raised.value.diagnostic
