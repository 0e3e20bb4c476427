"""Users' classes. A rule that is given twice has two versions, of which a program gets one."""

TYPES = "Point Card State Colour Suit Rank Piece Piece Account Vector Version Bag"

LEAVES = """
Point
    Point(`int`, `?;y=``int`)
    Point(n)
Card
    Card(`int`, `?'s';'h';'sh'[n % 2]`)
State
    State(`?;n;turn=n;n, [1, n];cells=[n]`)
Colour
    Colour.`?RED;GREEN;BLUE`
    Colour(n % 3 + 1)
Suit
    Suit.`?HEARTS;SPADES`
    Suit('hs'[n % 2])
Rank
    Rank.`?LOW;MIDDLE;HIGH`
    Rank(n % 3)
Piece
    `?Piece;Rook;Queen`(`int`)
    (Piece, Rook, Queen)[n % 3](n)
    Rook(n) if n % 2 else Queen(1)
Account
    Account(`int`)
Vector
    Vector(`int`, `int`)
Version
    Version(`int`)
Bag
    Bag(`list[int]`)
"""

EXPRESSIONS = """
Point
    `Point`._replace(`?x;y`=`int`)
    Point(*`pair[int,int]`)
    Point._make([`int`, n])
Card
    dataclasses.replace(`Card`, rank=`int`)
Colour
    `Colour`.following()
    Colour[`?'RED';('RED', 'BLUE')[n % 2]`]
    list(Colour)[`index`]
Piece
    `Piece`.`?promoted();twin()`
    `?Piece;Rook;Queen`.standard()
Vector
    `Vector` `?+;-` `Vector`
    `Vector` * `int`
    `int` * `Vector`
    -`Vector`
    sum(`list[Vector]``?;, Vector(0, 0)`)
int
    `Point``?.x;.y;[0];[-1];.norm();.count(1)`
    `Card`.rank
    `State`.`?turn;total`
    `Colour`.value
    `Rank` `?+;*;-;&` `int`
    `?int;abs;-`(`Rank`)
    `list[int]`[`Rank`]
    `Piece`.`?worth();worth(bonus=2);place;reach;describe();clamp(n)`
    `Account`.`?balance;doubled;opening;_Account__balance`
    `Account`.deposit(`int`)
    `Vector``?.x;[0];[1]`
    `?abs;hash;len`(`Vector`)
    len(`Bag`)
    `Bag`(`int`)
    getattr(`Piece`, '`?place;reach;moved`', -1)
str
    `Colour`.name
    `Suit`.`?name;value`
    `?str;repr`(`Card`)
    type(`Piece`).__name__
bool
    `Point` `@compare` `pair[int,int]`
    `Card` `@compare` `Card`
    `Version` `@compare` `Version`
    `State` `?==;!=` `State`
    `Vector` `?==;!=` `Vector`
    `Vector` `?==;!=` `mixed`
    `Colour` `?is;is not;==;!=` `Colour`
    `Colour` == `int`
    `Rank` `@compare` `N`
    `Suit` == `?'h';'s'`
    isinstance(`Piece`, `?Piece;Rook;Queen;(Queen, int)`)
    type(`Piece`) is `?Piece;Rook`
    hasattr(`Piece`, '`?moved;place`')
    `int` `?in;not in` `Bag`
    `Card` in `set[Card]`
iterable[int]
    `Bag`
    `Point`
    `Vector`
iterable[Colour]
    Colour
function
    `Account`.deposit
    `Piece`.worth
    `Bag`
any
    `T`
    `int`
    `bool`
    `Point` `?+ (1,);* 2;[::-1];._asdict()`
    dataclasses.`?astuple;asdict`(`Card`)
    `Piece`.`?symbol;owner`
    `Rank` `?or;and;+;/` `Rank`
    sorted(`list[Version]`)
    `?max;min`(`list[Version]`)
    sorted(`list[Card]`, key=operator.attrgetter('`?rank;suit`'))
    copy.`?copy;deepcopy`(`Bag`)
"""

STATEMENTS = """
- `=x: T` = `T`
- `=x: Piece` = `Piece`
- `=x: int`, `=y: int` = `Point`
- `a: State`.turn `?=;+=;^=` `int`
- `a: State`.cells.append(`int`)
- `a: State`.winner = `optional[Colour]`
- `a: Piece`.`?place;reach` `?=;+=` `int`
- `a: Piece`.move(`int`)
- `a: Account`.balance `?=;+=;-=` `int`
- `=x: any` = `a: Account`.opening, `a`.deposit(`int`), `a`.opening
- `=x: Vector` = `a: Vector`
  `x` `?+=;-=` `Vector`
- `=x: Bag` = `a: Bag`
  `x` += `int`
- `a: Bag`[`index`] `?=;+=` `int`
- del `a: Bag`[`index`]
- `=x: list[int]` = [each.worth() for each in `list[Piece]`]
- try:
      `a: Card`.rank = 1
  except AttributeError:
      pass
- match `Point`:
      case Point(0, `=y: int`) | Point(x=`y`, y=1):
          pass
      case (`+x: int`, `y`):
          `y` += `x`
- match `Piece`:
      case `?Queen;Rook`(place=`=y: int`) if `bool`:
          pass
      case `?Rook;Piece`():
          `y` = -1
      case _:
          `y` = -2
- match `Colour`, `Rank`:
      case Colour.RED, _:
          `=y: int` = 1
      case _, `?Rank.LOW;1;int()`:
          `y` = 2
      case _:
          `y` = 3
"""

DEFINITIONS = """
- import dataclasses
- import enum
- from typing import NamedTuple
- from collections import namedtuple
- class Point(NamedTuple):
      x: int
      y: int = 0
      def norm(self):
          return abs(self.x) + abs(self.y)
- class Point(namedtuple('Point', 'x y', defaults=[1])):
      `?;__slots__ = ()`
      def norm(self):
          n = self.x - self[1]
          return `int`
      def `?__add__;__mul__;plus`(self, other):
          return Point(self.y, self.x)
- @dataclasses.dataclass(frozen=True, order=True`?;, slots=True`)
  class Card:
      rank: int
      suit: str`?;; = 's'; = dataclasses.field(default='s', compare=False)`
- @dataclasses.dataclass`?;();(slots=True);(eq=False)`
  class State:
      turn: int = 0
      cells: list = dataclasses.field(default_factory=`?list;lambda: [0, 0]`)
      winner: object = `?None;dataclasses.field(default=None, compare=False)`
      def `?__post_init__;settle`(self):
          self.turn %= 4
      @property
      def total(self):
          return sum(self.cells) + self.turn
- class Colour(enum.Enum):
      RED = `?1;enum.auto()`
      GREEN = `?2;enum.auto()`
      BLUE = 3
      `?;CRIMSON = 1`
      def following(self):
          return Colour(self.value % 3 + 1)
- class Suit(`?enum.Enum;str, enum.Enum;enum.StrEnum`):
      HEARTS = 'h'
      SPADES = 's'
- class Rank(enum.IntEnum):
      LOW = 0
      MIDDLE = 1
      HIGH = 2
- class Piece:
      reach, symbol, owner = 1, 'p', None
      def __init__(self, place):
          self.place = place
      def worth(self, bonus=0):
          n = self.place + bonus
          return `int`
      def describe(self):
          return self.worth() * 10 + self.reach
      def move(self, n):
          self.place += n
          `?self.moved = True;self.owner = n;pass`
      def promoted(self):
          return Queen(self.place) if self.place > 1 else self
      def twin(self):
          return `?type(self);self.__class__`(self.place)
      @classmethod
      def standard(cls):
          return cls(cls.reach)
      @staticmethod
      def clamp(n):
          return max(0, min(n, 7))
- class Rook(Piece):
      reach, symbol = 7, `?'r';None`
      def worth(self, bonus=1):
          return `?super().worth(;super(Rook, self).worth(;Piece.worth(self, `bonus) + 5
- class Bishop(Piece):
      owner = 'white'
      def worth(self, bonus=0):
          return 3 * super().worth(bonus)
- class Queen(`?Rook;Piece;Rook, Bishop;Bishop, Rook`):
      def __init__(self, place):
          super().__init__(place + 1)
          self.`?reach;owner;moved` = 9
      def `?describe;worth;__bool__;__len__`(self, bonus=0):
          return self.place > 2 + bonus
- class Account:
      def __init__(self, n):
          self.__balance = n
          self._history = []
      @property
      def balance(self):
          return self.__balance
      @balance.setter
      def balance(self, n):
          self._history.append(n)
          self.__balance = `int`
      @property
      def doubled(self):
          return self.__scaled(2)
      @`?functools.cached_property;property`
      def opening(self):
          return self.__balance + len(self._history)
      def __scaled(self, factor):
          return factor * self.__balance
      def deposit(self, amount):
          self.balance += amount
          return self.balance
- class Vector:
      `?;__slots__ = ('x', 'y')`
      def __init__(self, x, y):
          self.x, self.y = x, y
      def __repr__(self):
          return f'<{self.x}, {self.y}>'
      def __add__(self, other):
          if not isinstance(other, Vector):
              return NotImplemented
          return Vector(self.x + other.x, self.y + other.y)
      def __radd__(self, other):
          return Vector(self.x + other, self.y)
      def __sub__(self, other):
          return self + -other
      def __neg__(self):
          return Vector(-self.x, -self.y)
      def __mul__(self, factor):
          return Vector(self.x * factor, self.y * factor)
      `?__rmul__ = __mul__;def __rmul__(self, factor): return Vector(factor, self.y)`
      def __abs__(self):
          return abs(self.x) + abs(self.y)
      def __eq__(self, other):
          if not isinstance(other, Vector):
              return `?False;NotImplemented`
          return self.x == other.x`?; and self.y == other.y`
      def `?__ne__;differs`(self, other):
          return self.y > 0
      def __hash__(self):
          return `?self.x;hash((self.x, 1));self.x % 2`
      def __len__(self):
          return 2
      def __getitem__(self, place):
          return (self.x, self.y)[place]
      def `?__bool__;is_set`(self):
          return self.x != 0
- @functools.total_ordering
  class Version:
      def __init__(self, number):
          self.number = number
      def __repr__(self):
          return f'v{self.number}'
      def __eq__(self, other):
          return isinstance(other, Version) and self.number // 2 == other.number // 2
      def __hash__(self):
          return self.number // 2
      def `?__lt__;__gt__;__le__;__ge__`(self, other):
          return self.number // 2 `?<;<=;>` other.number // 2
- class Bag:
      def __init__(self, items):
          self.items = `?items;list(items)`
      def __len__(self):
          return len(self.items)
      def __getitem__(self, place):
          return self.items[place]
      def __setitem__(self, place, n):
          self.items[place] = `int`
      def __delitem__(self, place):
          del self.items[place]
      def `?__iter__;backwards`(self):
          `?yield from;return` reversed(self.items)
      def `?__contains__;holds`(self, item):
          return item + 1 in self.items
      def `?__iadd__;__add__`(self, item):
          self.items.append(item)
          return `?self;Bag(self.items)`
      def __call__(self, n):
          return n + len(self)
      def `?__copy__;__deepcopy__;first`(self, memo=None):
          return Bag(self.items[:1])
"""
