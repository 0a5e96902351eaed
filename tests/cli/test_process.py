"""The command as a process."""

import signal
import subprocess
import sys
import time

CHECK = ["check", "new.csv", "--train", "past.csv"]


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "surefoot", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "predict" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "sklearn", "numba"}


def test_a_closed_pipe_ends_quietly(houses):
    with subprocess.Popen(
        [sys.executable, "-m", "surefoot", *CHECK],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        process.stdout.close()
        said = [line for line in process.stderr if not line.startswith("Compiling")]
    assert (process.returncode, said) == (1, [])


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("surefoot.cli.job.read_training", interrupt)
    outcome = run(" ".join(CHECK))
    assert (outcome.status, outcome.out, outcome.err.strip()) == (130, "", "")


def test_a_killed_simulation_leaves_no_worker_behind(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text('response = 0\npoints = [[0.5]]\n[methods.line]\nclass = "LinearRegressor"')
    command = f"-m surefoot simulate {study.name} --replicates 100000 --workers 2".split()
    with subprocess.Popen([sys.executable, *command], cwd=tmp_path, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not any(tmp_path.glob("*/pieces/*.json")):
            time.sleep(0.05)
        run.kill()
        run.communicate(timeout=120)  # workers hold the pipe open while they live
    assert run.returncode == -signal.SIGKILL
