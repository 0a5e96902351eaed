"""Each failure gives one line and status 2, and leaves no file behind."""

import io
import os
import resource
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PREDICT = "predict new.csv --train past.csv --target price --method linear"


@pytest.fixture
def fails(run, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def fails(line, status=2):
        before, outcome = set(tmp_path.rglob("*")), run(line)
        assert (outcome.status, set(tmp_path.rglob("*"))) == (status, before)
        said = [own for own in outcome.err.splitlines() if not own.startswith("Compiling")]
        assert len(said) == (status == 2)
        return "".join(said)

    return fails


@contextmanager
def room_for(n_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(("name", "room"), [("o.xlsx", 600), ("o.xlsx", 7500), ("o.parquet", 600)])
def test_a_full_disk(fails, name, room):
    with room_for(room):
        assert f"Cannot write {name}" in fails(f"{PREDICT} -o {name}")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", [PREDICT, "--version"])
def test_a_full_standard_output(fails, monkeypatch, line):
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert "No space left" in fails(line)


@pytest.mark.parametrize("ending", ["-o {}.csv", "--report {}.html", "--train {}.csv"])
def test_a_name_that_is_too_long(fails, ending):
    assert "name too long" in fails(f"{PREDICT} {ending.format('n' * 300)}")


def test_a_folder_that_cannot_be_entered(fails, monkeypatch):
    def stat(path, *more, real=os.stat, **named):
        if "locked/" in str(path):
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *more, **named)

    monkeypatch.setattr(os, "stat", stat)
    assert "locked/o.csv: Permission denied" in fails(f"{PREDICT} -o locked/o.csv")


def test_a_link_to_itself(fails):
    Path("o.csv").symlink_to("o.csv")
    assert "symbolic links" in fails(f"{PREDICT} -o o.csv")


@pytest.mark.parametrize(
    ("stream", "line", "message"),
    [
        ("stdout", PREDICT, "Bad file descriptor"),
        ("stdin", PREDICT.replace("new.csv", "-"), "empty"),
    ],
)
def test_a_closed_stream(fails, monkeypatch, stream, line, message):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert message in fails(line)


def test_closed_messages_lose_no_result(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        assert len(run(PREDICT).table) == 20


def test_a_hang_up_cleans_up(fails, monkeypatch):
    monkeypatch.setattr(
        "surefoot.files.writers.workbook._Book.summary",
        lambda *_: signal.raise_signal(signal.SIGHUP),
    )
    assert fails(f"{PREDICT} -o o.xlsx", 128 + signal.SIGHUP) == ""


def test_a_letter_that_standard_output_lacks(run, monkeypatch):
    study = 'name = "Δ"\nresponse = 0\npoints = [[0.5]]\n[methods.a]\nclass = "LinearRegressor"'
    Path("s.toml").write_text(study, "utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    outcome = run("simulate s.toml --replicates 2 --workers 1")
    assert outcome.status == 2
    assert "cp1252, which cannot show 'Δ'" in outcome.err.splitlines()[-1]
    assert "Δ" in Path("s-results/results.csv").read_text("utf-8")
