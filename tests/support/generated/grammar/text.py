"""Text, and the forms that other values take as text."""

TYPES = "str str str int float pair[str,int] list[str] optional[str]"

LITERALS = {
    "str": [
        *["''", "'a'", "'ab'", "'X'", "'x o'", "'a,b,,c'", "' pad '", "'Hello World'", "'12'"],
        *["'-7'", "'e4'", "'abab'", "'é♥ß'", "'♠A'", "'one\\ntwo'", '"it\'s"', "'1_0'", "'2.5'"],
    ],
    "piece": ["'a'", "'ab'", "','", "' '", "'o'", "'♥'", "'1'", "''"],
}

LEAVES = """
str
    `@str`
    (`@str`, `@str`, `@str`)[n % 3]
    'abcde'[n % 5]
    str(n)
    f'p{n}'
"""

EXPRESSIONS = """
str
    `str` + `str`
    `str` * `index`
    `str`[`@slice`]
    (`str` + 'z')[`index`]
    `str`.`?upper;lower;swapcase;title;capitalize;casefold;strip;lstrip;rstrip`()
    `str`.`?strip;lstrip;rstrip;removeprefix;removesuffix`(`@piece`)
    `str`.replace(`@piece`, `str``?;;, 1`)
    `str`.`?ljust;rjust;center`(`small` + 2`?;, '.'`)
    `str`.zfill(`small`)
    `@piece`.join(`iterable[str]`)
    ''.join(`?reversed;sorted;list`(`str`))
    `?str;repr;ascii`(`K`)
    str(`T`)
    `?bin;hex;oct;str`(`big`)
    chr(`?97;48;0x2660` + `small`)
    `?min;max`(`str`, `str`)
    f"{`a: K`}`?;-;é`{`b: T``?;!r;!s`}"
    f"{`a: int`:`?d;3;03d;+d;<4;^5;x;b;08b;,;.1f`}"
    f"{n`?;=;:>3;:02;:#x;:{n % 4}`}{n > 0}"
    f"{`a: float``?;:.2f;:6.1f;:g;:e;:.0%`}"
    f"{`a: str``?;:>4;:*^7;:.2;!r`}"
    '`?{} {};{1}{0};{!r}:{}`'.format(`K`, `int`)
    '`?%s %d;%r%3d;%s%%%x`' % (`K`, `int`)
    format(`int`, '`?;b;04d`')
int
    len(`str`)
    ord((`str` + 'a')[0])
    `str`.`?count;find;rfind`(`@piece``?;;, 1;, 1, -1;, n`)
    int(str(`int`)`?;;, 16`)
float
    float(str(`float`))
bool
    `str` `?in;not in` `str`
    `str` `@compare` `str`
    `str`.`?isdigit;isalpha;isupper;islower;isspace;isalnum;isnumeric;isascii;isdecimal`()
    `str`.`?startswith;endswith`(`?'a';'';('a', 'p');'b', 1`)
list[str]
    `str`.`?split;rsplit`(`?;',';' ';'a', 1;None, 1`)
    `str`.splitlines()
    list(`str`)
tuple[str]
    `str`.`?partition;rpartition`(`?',';'a';' '`)
iterable[str]
    `str`
any
    `str`
    `str`
    `list[str]`
    `?int;float`(`str`)
    `str`.`?index;rindex`(`@piece`)
"""

STATEMENTS = """
- `=x: str` = `str`
- `a: str` += `str`
- `=x: str` = f"{`a: K`} and {`b: T`}"
- `=x: str` = f"{`a: N``?;:5;:.1f;:+`}|{`b: str``?;:3;!r`}"
- `=x: str`, `=y: str` = (`str` + 'ab')[:2]
- `=y: str` = ''
  for `+x: str` in `str`:
      `y` += `str with x`
- match `str`:
      case 'a' | 'ab':
          `=y: int` = 1
      case [*_] | '':
          `y` = 2
      case `+x: str`:
          `y` = len(`x`)
"""
