"""Play a real game in a pseudo-terminal, and save its screen as the README's picture.

pip install -e ".[test]" && python scripts/screenshot.py
"""

import os
import sys
from pathlib import Path

import matplotlib
import pexpect
import pyte
from PIL import Image, ImageDraw, ImageFont

PICTURE = Path(__file__).parents[1] / "docs" / "plots" / "game.png"
COMMAND, MOVES = "-m uct play connect-four --level medium --seed 1", "44356"
COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 64, 14, 15, 32, 20
INK, PAPER = "#d0d0d0", "#16181d"
NAMED = {"brightred": "#ff5555", "brightbrown": "#ffe14d", "cyan": "#3fb8c9"}


def played() -> pyte.Screen:
    screen, environment = pyte.Screen(COLUMNS, ROWS), os.environ | {"TERM": "xterm-256color"}
    stream, size = pyte.ByteStream(screen), (ROWS, COLUMNS)
    with pexpect.spawn(
        sys.executable, COMMAND.split(), 60, env=environment, dimensions=size
    ) as game:
        for move in MOVES:
            game.expect("Your move: ")
            stream.feed(game.before + game.after)
            game.sendline(move)
        game.expect("Your move: ")
        stream.feed(game.before + game.after)
    return screen


def drawn(screen: pyte.Screen) -> Image.Image:
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    faces = [ImageFont.truetype(fonts / f"DejaVuSansMono{end}.ttf", 25) for end in ("", "-Bold")]
    size = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    pen = ImageDraw.Draw(image := Image.new("RGB", size, PAPER))
    for row, line in screen.buffer.items():
        for column, cell in line.items():
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            pen.rectangle((x, y, x + CELL_WIDTH, y + CELL_HEIGHT), _colour(cell.bg, PAPER))
            pen.text((x, y), cell.data, _colour(cell.fg, INK), faces[cell.bold])
    return image


def _colour(name: str, default: str) -> str:
    return default if name == "default" else NAMED.get(name, f"#{name}")


if __name__ == "__main__":
    drawn(played()).quantize(64).save(PICTURE, optimize=True)
