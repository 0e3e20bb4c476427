import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# The tests already use every core; idle BLAS threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Hundreds of programs are started, and each would otherwise compile its modules from their source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside test data (../shared/data) is absent")
    return folder


@pytest.fixture(scope="session")
def shared_cases(shared_data):
    return shared_data.with_name("cases")


@pytest.fixture
def run(tmp_path):
    """Run a program in an empty folder, with extra environment variables."""

    def run(*command, stdin="", **environment):
        return subprocess.run(
            list(map(str, command)),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            timeout=240,
        )

    return run


@pytest.fixture(scope="session")
def uct_path():
    return Path(sys.executable).with_name("uct")


@pytest.fixture
def uct(run, uct_path):
    return lambda *arguments, **options: run(uct_path, *arguments, **options)
