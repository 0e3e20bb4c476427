"""The commands in the manual and in `--help` run, with smaller budgets. Doctests run the Python."""

import doctest
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from uct.arena.gtp_engine import command_line, is_engine
from uct.cli.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
SMALLER = {
    "tournament": "--games 2 --workers 1",
    "tune": "--games 20 --confirm 2",
    "train": "--minutes 0.005 --sims 10 --workers 1",
    "regret": "--steps 100 --runs 1",
    "quality": "--sims 10/30 --runs 1 --workers 1",
    "plan": "--episodes 1",
    "check": "--games 2",
}
# These compile searches that no other test needs, or need outside data or programs.
COSTLY = re.compile(
    r"train (connect-four|go)|four\.npz|mnist|gtp:|size=7|GridWorld|Pig|leduc|Pendulum|Blackjack"
    r"|p-games-"
)


def commands_in(page):
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text(encoding="utf-8")))
    return re.findall(r"(?m)(?:^|/bin/)uct (.*)", blocks)


def examples():
    lists = {page.name: commands_in(page) for page in PAGES}
    lists["--help"] = [example for each in COMMANDS.values() for example in each.examples]
    for name, commands in lists.items():
        if quick := [command for command in commands if not COSTLY.search(command)]:
            yield pytest.param(quick, id=name)
        if costly := list(filter(COSTLY.search, commands)):
            yield pytest.param(costly, id=f"{name}, costly", marks=pytest.mark.slow)


@pytest.mark.parametrize("commands", list(examples()))
def test_the_examples_run(uct, tmp_path, request, commands):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for command in commands:
        words = shlex.split(re.sub(r"time=[\d.]+", "time=0.005", command), comments=True)
        words += SMALLER.get(words[0], "").split()
        if "mnist" in command:
            words += ["--data", request.getfixturevalue("shared_data") / "mnist"]
        for spec in filter(is_engine, map(str, words)):
            try:
                command_line(spec)
            except ValueError as error:
                pytest.skip(str(error))
        result = uct(*words)
        assert result.returncode == 0, (command, result.stderr)


def without_figures(text):
    """A guide's figures show what to expect, and may differ by a seed or a processor."""
    return re.sub(r"[+-]?\d[\d,]*(\.\d+)?", "0", text)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.name)
def test_a_guide_leads_from_an_empty_folder_to_its_result(uct, run, tmp_path, guide):
    """Python is saved under the name given before it, and text is the last command's output."""
    blocks = r"(?s)(?:`([\w.]+)`:\s+)?```(\w+)\n(.*?)```"
    printed = ""
    for name, language, text in re.findall(blocks, guide.read_text(encoding="utf-8")):
        if language == "python":
            (tmp_path / name).write_text(text, encoding="utf-8")
        elif language == "text":
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            expected, found = map(without_figures, (text, printed))
            assert doctest.OutputChecker().check_output(expected, found, flags), printed
        else:
            for program, *words in map(shlex.split, text.splitlines()):
                if program == "python":
                    result = run(sys.executable, *words)
                else:
                    options = {"tune": SMALLER["tune"], "tournament": "--workers 1"}.get(
                        words[0], ""
                    )
                    result = uct(*words, *options.split(), stdin="hint\nquit\n")
                assert result.returncode == 0, (words, result.stderr)
                printed = result.stdout


def test_the_readme_leads_to_every_page():
    readme, *pages = [*PAGES, *GUIDES]
    text = readme.read_text(encoding="utf-8")
    assert [page for page in pages if f"({page.relative_to(ROOT).as_posix()})" not in text] == []


@pytest.mark.parametrize(
    "page", [*PAGES, *GUIDES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_help_and_the_version(uct):
    listed = uct("--help").stdout
    assert all(f"{each.summary}\n" in listed for each in COMMANDS.values())
    assert "\n    uct report four.jsonl --game 2\n" in uct("report", "-h").stdout
    assert re.fullmatch(r"uct \d+\.\d+\.\d+\n", uct("--version").stdout)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("uct tu", ["tune"]),
        ("uct play c", ["connect-four"]),
        ("uct analyze go --ag", ["--agent"]),
        ("uct tournament go flat ucb", ["ucb1", "ucb-tuned", "ucb-v"]),
        ("uct regret linear lint", ["lints"]),
    ],
)
def test_a_shell_completes_names(uct, typed, offered):
    words = {"COMP_WORDS": typed, "COMP_CWORD": typed.count(" ")}
    assert uct(_UCT_COMPLETE="complete_bash", **words).stdout.split() == offered
