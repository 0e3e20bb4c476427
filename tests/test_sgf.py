"""SGF as servers and editors write it, and games that are saved and resumed."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf, sgf_grammar

from games import ConnectFour, Go
from uct.agents import make_game
from uct.cli.history import History
from uct.cli.saved_game import SavedGame, load_game, settings_in
from uct.go.sgf import read_sgf, write_sgf

NIM = """
class Nim:
    players = 2
    def __init__(self, stones=21, most=3):
        self.stones, self.most = stones, most
    def initial_state(self):
        return self.stones, 0
    def player(self, state):
        return state[1]
    def actions(self, state):
        return list(range(1, min(self.most, state[0]) + 1))
    def step(self, state, action, rng):
        won = state[0] == action
        return (state[0] - action, 1 - state[1]), (won * (1 - state[1]), won * state[1])
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("sgf") / "a.sgf"


@pytest.fixture(scope="module")
def read(path):
    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_sgf(path)

    return read


@pytest.mark.parametrize(
    ("label", "encoding", "name"),
    [
        ("Shift_JIS", "shift_jis", "可能"),
        ("shift-jis", "shift_jis", "江口"),
        ("SJIS", "cp932", "髙橋①"),
        ("Windows-31J", "cp932", "江口"),
        ("GBK", "gbk", "王誠"),
        ("gb2312", "gbk", "王誠"),
        ("Big5", "big5", "成功"),
        ("EUC-KR", "euc_kr", "이세돌"),
        ("ISO-2022-JP", "iso2022_jp", "江口"),
        (" utf8 ", "utf-8-sig", "江口"),
        ("", "latin-1", "Zoë"),
    ],
)
def test_text_is_decoded_before_it_is_parsed(read, label, encoding, name):
    for root in (f"CA[{label}]PB[{name}]KM[6.5]", f"PB[{name}]KM[6.5]\nCA[{label}]"):
        record = read(f"(;SZ[9]{root};B[ee]C[{name}];W[cc])", encoding)
        assert (record.names[0], record.game.komi) == (name, 6.5)
        assert [turn.move for turn in record.turns] == ["E5", "C7"]


def test_only_the_first_games_own_encoding_counts(read):
    assert read("(;SZ[9]C[a; CA[hex\\] b]PB[é])(;CA[hex])", "latin-1").names[0] == "é"


@pytest.mark.parametrize(
    ("properties", "komi"),
    [
        ("AP[foxwq]RU[Chinese]KM[375]", 7.5),
        ("AP[GNU Go:3.8]AP[foxwq]RU[Japanese]KM[650]", 6.5),
        ("AP[foxwq]RU[Japanese]KM[50]", 0.5),
        ("AP[foxwq]KM[7.5]", 7.5),
        ("RU[Chinese]KM[3.75]", 7.5),
        ("KM[-2.25]", -4.5),
        ("KM[50]", 50),
        (";KM[5.5]", 5.5),
        ("KM[]", 0),
    ],
)
def test_komi_as_servers_write_it(read, properties, komi):
    assert read(f"(;SZ[9]{properties};B[ee])").game.komi == komi


@pytest.mark.parametrize(
    ("text", "black", "player", "compensation"),
    [
        ("PL[2]", "", 1, 0),
        ("AB[ee]PL[1]", "E5", 0, 0),
        ("HA[3]", "C3 C7 G7", 1, 3),
        ("HA[2];W[ee]", "C3 G7", 0, 2),
        ("HA[1];B[ee]", "E5", 1, 0),
        ("HA[2];AB[aa][bb];W[ee]", "B8 A9", 0, 2),
        ("HA[2];B[aa];B[bb];W[ee]", "B8 A9", 0, 2),
        ("HA[2];B[aa];W[ee];B[bb]", "B8 A9", 1, 0),
        ("AB[aa][bb]PL[W]", "B8 A9", 1, 2),
        ("AB[aa][bb]AW[ee]PL[W]", "B8 A9", 1, 0),
        ("AB[aa][bb]", "B8 A9", 0, 0),
        ("AB[aa][bb];W[ee]", "B8 A9", 0, 2),
        ("HA[2]AB[aa][bb]", "B8 A9", 1, 2),
        ("PL[W];AB[aa]AW[ee]", "A9", 1, 0),
        (";B[aa];AB[bb]", "B8 A9", 1, 0),
        (";B[aa];AW[ee]", "A9", 1, 0),
        (";B[aa];W[ee];AE[ee]", "A9", 0, 0),
        (";B[aa];B[bb];W[ee]", "B8 A9", 0, 2),
        (";B[aa];B[bb];W[ee];W[ff]", "B8 A9", 0, 0),
        ("HA[2]RU[AGA]", "C3 G7", 1, 1),
        ("HA[2]RU[NZ]", "C3 G7", 1, 0),
    ],
)
def test_handicaps_and_turns(read, text, black, player, compensation):
    game, _, final, *_ = read(f"(;SZ[9]{text})")
    assert " ".join(map(game.move_name, sorted(game.stones_of(final, 0)))) == black
    assert (final.player, final.compensation) == (player, compensation)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f"CA[{name}]PB[ab]", "encoding") for name in ("hex", "rot13", "UTF-16", "idna", "x\0")),
        ("PL[3]", "PL names no player"),
        ("HA[12]", "HA.12. comes with no stones"),
        ("HA[two]", "handicap"),
        (";b[ee]", "lower case"),
        (";B[ee]W[cc]", "semicolon"),
    ],
)
def test_a_refusal_names_its_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(f"(;SZ[9]{text})")


@given(st.text(st.sampled_from("\x1b\x07\x9b\0]\\:[a江\u202e\ud800")))
def test_exported_text_holds_no_control_character(text):
    content = write_sgf(Go(), Go().position(), [(0, "E5")], PB=text, GC=text)
    assert content.decode().replace("\n", "").isprintable()
    name = sgf.Sgf_game.from_bytes(content).get_player_name("b")
    assert name == "".join(c if c.isprintable() else "\ufffd" for c in text)


ANNOTATED = (
    "Mail header\n(;CA[Shift_JIS]SZ[9]PB[Human]PW[uct]XY[1][2]C[可能]"
    ";B[ee]C[first](;W[cc]LB[aa:x];B[gg]C[third];W[gc];C[last])(;W[dd]C[other]))"
    "\nbetween\n(;SZ[19]C[江口];B[aa])\n"
)


def values_in(tree):
    own = [(key, v) for node in tree.sequence for key, values in node.items() for v in values]
    return own + [value for child in tree.children for value in values_in(child)]


@given(st.integers(0, 2), st.sampled_from(["", "A1", "A1 B2", "pass pass"]))
def test_a_resumed_record_loses_nothing(path, undone, moves):
    def values():
        text = path.read_bytes().decode("shift_jis").encode()
        return set(values_in(sgf_grammar.parse_sgf_game(text)))

    path.write_bytes(original := ANNOTATED.encode("shift_jis"))
    before, (history, human) = values(), load_game(path, Go())
    for _ in range(undone):
        history.take_back(human)
    history.play_all(moves)
    SavedGame(path, {}).write(history, human)
    assert values() >= before
    assert load_game(path, Go())[0].moves == history.moves
    assert path.read_bytes().startswith(b"Mail header\n(")
    assert path.read_bytes().endswith(original[original.index(b"\nbetween") :])
    assert undone or moves or path.read_bytes() == original


def test_a_recorded_result_stands_until_the_game_goes_on(path):
    path.write_bytes(original := b"(;SZ[9]PB[Human]PW[uct]RE[W+2.5];B[ee];W[];B[])")
    history, human = load_game(path, Go())
    SavedGame(path, {}).write(history, human, "B+81")
    assert path.read_bytes() == original
    history.take_back(human)
    SavedGame(path, {}).write(history, human)
    assert b"RE[" not in path.read_bytes()


def test_a_finished_handicap_game_is_saved_with_its_result(uct, tmp_path):
    options = "--handicap", "2", "--moves", "pass", "--level", "beginner", "--save", "a.sgf"
    assert "You win! B+78.5" in uct("play", "go", *options, stdin="pass\n").stdout
    root = sgf.Sgf_game.from_bytes((tmp_path / "a.sgf").read_bytes()).get_root()
    assert [root.get(key) for key in ("HA", "KM", "RE")] == [2, 0.5, "B+78.5"]
    assert "B+78.5" in uct("play", "go", "--resume", "a.sgf", "--level", "beginner").stdout


def test_a_saved_game_keeps_its_settings_and_other_fields(tmp_path):
    def resumed(settings):
        return load_game(path, make_game(nim + settings), nim + settings)[0]

    (tmp_path / "nim.py").write_text(NIM)
    path, nim = tmp_path / "saved", f"{tmp_path / 'nim.py'}:Nim"
    game = make_game(f"{nim}:stones=40")
    file = SavedGame(path, settings_in(f"{nim}:stones=40", game))
    file.write(History(game, "3 1"), 0)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"note": "mine"}))
    assert resumed(": most=3, Stones=40").state == (36, 0)
    file.write(resumed(":stones=40"), 0)
    assert json.loads(path.read_text())["note"] == "mine"
    with pytest.raises(ValueError, match="played with stones=40, not stones=21"):
        resumed("")
    (tmp_path / "nim.py").write_text(NIM.replace("most=3", "most=4"))
    with pytest.raises(ValueError, match="played with most=3, not most=4"):
        resumed(":stones=40")


def test_a_saved_game_of_format_2_still_opens():
    history, human = load_game(Path(__file__).parent / "stored" / "game-2.json", ConnectFour())
    assert (history.moves, human, history.seed) == (["4", "4", "5"], 1, 7)


def test_saving_spares_the_games_file_and_resuming_runs_nothing(uct, tmp_path):
    (tmp_path / "nim.py").write_text(source := NIM + "open('ran', 'w')")
    assert uct("play", "nim.py:Nim", "--save", "nim.py").returncode == 2
    fields = {"format": "game", "version": 2, "game": "nim.py:Nim", "settings": {}}
    (tmp_path / "saved").write_text(json.dumps(fields | {"human": 0, "moves": ""}))
    assert "not of connect-four" in uct("play", "connect-four", "--resume", "saved").stderr
    assert ((tmp_path / "nim.py").read_text(), (tmp_path / "ran").exists()) == (source, False)
