"""Translates a plain game's Python to machine code, for `games.compiled`.

Numba cannot type what ordinary games are made of: tuples whose length varies, boards of text, a
move that is sometimes None, or objects of the user's classes. So this package reads the source
itself, and hands LLVM's text to Numba's own LLVM. The search calls the result through addresses,
and therefore is not compiled again for each game or edit.

Each construct is translated exactly or not at all, and there are three ways to stop. `Unsupported`
refuses the game as it is translated. An error of Python's own class is raised only where the
interpreter raises it, and `try` can catch it. A `LimitError` says that the interpreter could go on.

- `kinds` are the types, and `inference` finds them. `emitter` and `procedures` write LLVM's text.
- `statements`, `expressions`, `functions`, `patterns` and `exceptions` walk the syntax.
- `numbers`, `arrays`, `containers`, `objects`, `operators`, `subscripts` and `loops` write the
  operations. `hashes` and `set_slots` give sets CPython's order.
- `library` has Python's and NumPy's functions, written in Python and translated with the game.
- `memory` has the layout of values; `encoding` and `decoding` carry them in and out; `structure`
  copies and digests them. `host` calls back to the interpreter.
- `program` repeats the translation until no kind changes, and loads the result.
"""
