"""The compiled loops under what a process can meet: an upgrade, a spoilt cache, a fork."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

import surefoot
from surefoot.engine.threads import serial_blas

CALLER = """
from surefoot.engine.compiler import compiled
from surefoot.engine.called import step

@compiled
def loop(x):
    return step(x)
"""
CALLED = """
from surefoot.engine.compiler import compiled

@compiled
def step(x):
    return x + {}
"""
RUN = "from surefoot.engine.caller import loop; print(loop(1), len(loop.stats.cache_hits))"


@pytest.fixture
def engine(tmp_path):
    """A package of our compiler and two loops."""
    engine = tmp_path / "surefoot" / "engine"
    engine.mkdir(parents=True)
    (engine.parent / "__init__.py").touch()
    for name in ("__init__.py", "cache.py", "compiler.py", "internals.py"):
        shutil.copy(Path(surefoot.__file__).parent / "engine" / name, engine)
    (engine / "caller.py").write_text(CALLER)
    (engine / "called.py").write_text(CALLED.format(1))
    return engine


def run_in(folder, **more):
    settings = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), **more}
    words = [sys.executable, "-B", "-c", RUN]
    return subprocess.check_output(words, cwd=folder, env=settings, text=True).split()


@pytest.mark.parametrize(
    ("file", "name"),
    [("internals.py", "CPUDispatcher"), ("cache.py", "_cache_file")],
)
def test_a_private_name_that_numba_lacks_costs_only_a_compile(engine, tmp_path, file, name):
    (engine / file).write_text((engine / file).read_text().replace(name, f"{name}_gone"))
    assert run_in(tmp_path) == ["2", "0"]


def test_the_cache_belongs_to_the_whole_engine(engine, tmp_path):
    run = partial(run_in, tmp_path)
    assert [run(NUMBA_DISABLE_JIT="1"), run()] == [["2", "0"], ["2", "1"]]
    (engine / "called.py").write_text(CALLED.format(5))
    assert run() == ["6", "0"]
    empty, blocked = sorted(tmp_path.rglob("*.nbc"))
    empty.write_bytes(b"")
    blocked.unlink()
    blocked.mkdir()
    assert run() == ["6", "0"]
    assert not [*tmp_path.rglob("*.tmp")]


@pytest.mark.filterwarnings("ignore:This process.*fork")
def test_a_child_does_not_wait_for_a_thread_that_it_lacks():
    stop = threading.Event()

    def predict():
        while not stop.is_set():
            with serial_blas():
                time.sleep(0)

    (thread := threading.Thread(target=predict)).start()
    try:
        for _ in range(20):
            if (child := os.fork()) == 0:
                signal.alarm(20)
                with serial_blas():
                    os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        stop.set()
        thread.join()
