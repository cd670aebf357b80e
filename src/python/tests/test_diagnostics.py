import pickle
import shutil
from pathlib import Path

import pytest
from conftest import SAMPLES, refusal

import sinew
from sinew._diagnostics import call


def test_a_bad_file_is_named():
    missing = refusal(sinew.read, "nobody.fbx")
    assert (missing.code, missing.file) == ("unreadable-file", Path("nobody.fbx"))
    data = (SAMPLES / "body.fbx").read_bytes()
    for length in (0, 30, len(data) // 2):
        cut = refusal(sinew.read_bytes, data[:length], "cut.fbx")
        assert cut.code != "internal-error"
        assert "--> cut.fbx" in str(cut)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"hide_bdy": True}, "did you mean `hide_body`?"),
        ({"hide_body": "yes"}, "argument `hide_body`"),
        ({"push_out": 0.003}, "argument `push_out`"),
        ({"fit_clips": "walk"}, "argument `fit_clips`"),
        ({"max_holes": float("nan")}, "cannot be nan"),
        ({"atlas_size": -1}, "argument `atlas_size`"),
    ],
)
def test_a_bad_keyword_is_named(body, jacket, keywords, words):
    found = refusal(sinew.rebind, body, [jacket], **keywords)
    assert found.code == "invalid-option"
    assert words in str(found)


def test_options_that_could_have_no_effect_are_refused(body, walk):
    assert refusal(sinew.retarget, walk, lock_feet=True).code == "invalid-option"
    assert "polygons=True" in refusal(sinew.export, body, "body.fbx", like_source=True).help
    assert "implausible-size" in refusal(sinew.check, body, allow=["implausible-sise"]).help
    assert refusal(sinew.check, body, scale=2).code == "invalid-option"
    assert refusal(sinew.read, SAMPLES / "body.fbx", armatures=["nobody"]).code == "no-such-armature"
    assert refusal(sinew.rebind, body, []).code == "no-input"
    with pytest.raises(TypeError, match=r"sinew\.read"):
        sinew.rebind(body, ["jacket.glb"])


def test_help_names_keywords_and_not_flags():
    over = refusal(sinew.read, SAMPLES / "body.glb", limits=["nodes=3"])
    assert over.code == "over-limit"
    assert "`limits=[" in over.help


def test_a_warning_has_a_code_and_points_at_the_caller(walk, walking):
    with pytest.warns(sinew.SinewWarning) as caught:
        again, _ = sinew.retarget(walk, walking)
    assert [(it.message.code, it.filename) for it in caught] == [("clip-replaced", __file__)]
    assert len(again.clips) == 1


def test_a_missed_limit_raises_and_keeps_the_result(body, jacket, walk):
    with pytest.raises(sinew.FailedError, match="max_draw_calls") as raised:
        sinew.rebind(body, [jacket], max_draw_calls=1)
    assert len(raised.value.scene.meshes) > len(body.meshes)
    with pytest.raises(sinew.FailedError, match="max_leg_error") as raised:
        sinew.retarget(walk, body, max_leg_error=1e-6)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.code, copy.report) == ("missed-limit", raised.value.report)


def test_a_failed_job_raises():
    Path("body.fbx").write_text("not a model")
    Path("sinew.toml").write_text('[characters.hero]\nbody = "body.fbx"\n')
    with pytest.raises(sinew.FailedError, match=r"body\.fbx") as raised:
        sinew.build()
    assert {job.status for job in raised.value.report.jobs} == {"failed"}


def test_no_input_is_replaced_even_from_another_folder(body, monkeypatch):
    original = Path(shutil.copy(SAMPLES / "walk.glb", ".")).absolute()
    walking, _ = sinew.retarget(sinew.read("walk.glb"), body)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    refusal(sinew.export, walking, "../walk.glb")
    assert original.read_bytes() == (SAMPLES / "walk.glb").read_bytes()


def test_a_panic_becomes_an_error(walk):
    # Only the private handle lets an index past the checks.
    assert refusal(call, walk._handle.sample, 99, None).code == "internal-error"
    assert len(walk.sample(0).times) > 1
