"""Tables of small functions of one integer, which reach all that the translator offers.

Each `case_*` gives the same compiled as interpreted. Each `refused_*` is refused, with a message
that its docstring matches.
"""
