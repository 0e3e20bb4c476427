import ast
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import bandit_core
import games
import uct as uct_package
from bandit_core.compiled.fingerprint import fingerprint
from bandit_core.compiled.objects import Compilable

ANALYZE = ("analyze", "connect-four", "112233", "--agent", "ucb1:sims=500", "--json")
ANSWER = '"move": "4"'


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def python(run, tmp_path):
    def python(code):
        result = run(sys.executable, "-B", "-c", code, UCT_CACHE_DIR=tmp_path / "cache")
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return python


def test_editing_a_users_game_changes_the_next_run(python, tmp_path):
    shutil.copy(Path(__file__).parent / "support" / "toy_games.py", tmp_path)
    code = """
from toy_games import Nim
from uct import Search
print(Search(Nim(11), seed=0).run(Nim(11).position(), 50000).action + 1)"""
    assert python(code) == "3"
    (tmp_path / "limits.py").write_text("MOST = 2\n")
    edit(tmp_path / "toy_games.py", "min(state[0], 3)", "min(state[0], limits.MOST)")
    edit(tmp_path / "toy_games.py", "from games", "import limits\nfrom games")
    assert python(code) == "2"
    edit(tmp_path / "limits.py", "2", "1")
    assert python(code) == "1"


@pytest.mark.slow
def test_editing_a_built_in_rule_or_game_changes_the_next_run(python, tmp_path):
    for package in (bandit_core, games, uct_package):
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__)
    code = """
from games import ConnectFour
from uct import Search
print(Search(ConnectFour(), seed=0).run(ConnectFour().position("1122"), 5000).moves[0])"""
    results = [python(code), python(code)]
    edit(tmp_path / "bandit_core/rules/ucb1.py", "+ self.c", "+ 9 * self.c")
    results.append(python(code))
    edit(tmp_path / "games/connect_four/rules.py", "= 7, 6, 4", "= 7, 6, 3")
    results.append(python(code))
    assert results[0] == results[1] != results[2]
    assert results[3].startswith("MoveStatistics(move='3'") and "mean=1.0" in results[3]


def test_no_key_holds_a_global_that_the_toolkit_changes(monkeypatch):
    classes = [Compilable, uct_package.Search]
    for cls in classes:
        classes += cls.__subclasses__()
    before = fingerprint(*classes)
    changing = [
        (module, name)
        for module in list(sys.modules.values())
        if module.__name__.partition(".")[0] in ("bandit_core", "games", "uct")
        for node in ast.walk(ast.parse(Path(module.__file__).read_bytes()))
        if isinstance(node, ast.Global)
        for name in node.names
    ]
    assert changing
    for module, name in changing:
        monkeypatch.setattr(module, name, "changed")
    assert fingerprint(*classes) == before


@pytest.mark.slow
def test_first_runs_at_once_then_a_warm_one_then_a_damaged_cache(uct, tmp_path):
    def analyze(_=None):
        result = uct(*ANALYZE, UCT_CACHE_DIR=tmp_path / "cache")
        assert ANSWER in result.stdout, result.stderr
        return result.stderr

    with ThreadPoolExecutor() as pool:
        assert any("Compiling" in notice for notice in list(pool.map(analyze, range(3))))
    assert analyze() == ""
    folder = tmp_path / "cache" / "compiled"
    assert os.name != "posix" or folder.stat().st_mode & 0o077 == 0
    for entry in folder.iterdir():
        entry.write_bytes(entry.read_bytes()[:-100])
    assert "Compiling" in analyze()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_cache_that_others_can_write_to_is_not_used(uct, tmp_path):
    folder = tmp_path / "compiled"
    folder.mkdir()
    folder.chmod(0o777)
    result = uct(*ANALYZE, UCT_CACHE_DIR=tmp_path, PYTHONPROFILEIMPORTTIME=1)
    assert ANSWER in result.stdout
    assert list(folder.iterdir()) == []
    # It was compiled, and by the short steps alone: Numba's own would load its linear algebra.
    assert "Compiling" in result.stderr
    assert "numba.np.linalg" not in result.stderr


def test_it_works_with_nowhere_to_write(run, tmp_path):
    # A home below a file cannot be written even by the superuser, whom permissions do not stop.
    (tmp_path / "file").touch()
    home = tmp_path / "file" / "home"
    for package in (bandit_core, games, uct_package):
        source, ignore = Path(package.__file__).parent, shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, tmp_path / package.__name__, ignore=ignore)
    before = set(tmp_path.rglob("*"))
    environment = {"HOME": home, "XDG_CACHE_HOME": home, "UCT_CACHE_DIR": ""}
    result = run(sys.executable, "-B", "-m", "uct", *ANALYZE, **environment)
    assert ANSWER in result.stdout, result.stderr
    assert set(tmp_path.rglob("*")) == before


def test_importing_compiles_nothing_and_loads_nothing_heavy(python, tmp_path):
    heavy = "{'rich', 'typer', 'gymnasium', 'matplotlib', 'distributed'}"
    assert (
        python(f"import sys; from uct import Search; print({heavy} & set(sys.modules))") == "set()"
    )
    assert not (tmp_path / "cache").exists()


def test_a_decoy_games_module(uct, run, tmp_path):
    (tmp_path / "games.py").write_text("raise SystemExit('the decoy ran')")
    assert ANSWER in uct(*ANALYZE).stdout
    assert f"{tmp_path / 'games.py'} hides" in run(sys.executable, "-c", "import uct").stderr


@pytest.mark.slow
def test_a_processor_without_modern_instructions_gets_the_same_answer(run, tmp_path):
    code = """
from games import ConnectFour, Go
from uct import Search
for game in ConnectFour(), Go(9):
    print(Search(game, seed=0).run(game.position(), 2000).moves)"""
    native = run(sys.executable, "-c", code)
    generic = run(sys.executable, "-c", code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert "visits" in native.stdout
    assert generic.stdout == native.stdout, generic.stderr
