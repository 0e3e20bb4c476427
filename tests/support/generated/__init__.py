"""Generated programs, which are run as translated code and in the interpreter.

`grammar` says what a program may hold, and `writer` writes one from a seed. `trial` compares one,
`worker` keeps a crash or a hang away from the caller, and `shrink` makes a failure small. For a
long run, from `tests/`: `python -m support.generated --start 0 --count 20000`.
"""
