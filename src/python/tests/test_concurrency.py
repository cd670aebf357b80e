import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import SAMPLES

import sinew


def convert(name):
    return sinew.export_bytes(sinew.read(SAMPLES / name), "out.glb")


def test_python_runs_while_the_library_works(walk, body):
    is_working, saw_work, started = False, [], threading.Event()

    def watch():
        started.wait()
        saw_work.append(is_working)

    watcher, interval = threading.Thread(target=watch), sys.getswitchinterval()
    # With so long an interval, the watcher runs only when this thread gives up the GIL.
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        is_working = True
        started.set()
        for _ in range(20):
            if not saw_work:
                sinew.retarget(walk, body)
        is_working = False
        watcher.join()
    finally:
        sys.setswitchinterval(interval)
    assert saw_work == [True]


def test_threads_that_share_scenes_get_the_same_result(walk, body, walking):
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(lambda _: sinew.export_bytes(sinew.retarget(walk, body)[0], "a.glb"), range(3)))
    assert results == [sinew.export_bytes(walking, "a.glb")] * 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_works_after_its_parent_has():
    expected = convert("body.fbx")
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(convert, ["body.fbx"]).get(timeout=120) == expected
