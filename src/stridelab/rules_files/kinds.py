"""The kind of each expression of a rules file: how its value changes if players are shuffled."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from stridelab.reasoning.python.syntax import name_bound_by
from stridelab.rules_files.keeping import CHANGING_CALLS
from stridelab.rules_files.script import Script

_IGNORE_ORDER = {"sum", "fsum", "prod", "max", "min", "any", "all", "sorted"}
_IGNORE_ORDER |= {"mean", "fmean", "median", "pstdev", "stdev", "pvariance", "variance"}


class UnprovenError(Exception):
    pass


@dataclass(frozen=True)
class Plain:
    """A value that does not depend on who is who."""

    start: str = field(default="", compare=False)
    """Where a loop may build on it: the text of its literal, or else "new"."""


@dataclass(frozen=True)
class Player:
    """One of the players, known by a name, a seat's number or a label made of one."""

    by: str
    loop: ast.AST | None = field(default=None, compare=False)
    """The loop that visits each player at most once, if this is its player."""


@dataclass(frozen=True)
class Many:
    """A list, or with `values` a dict, whose order may give away who is who."""

    items: "Kind"
    by_seat: bool = False
    """Whether it has one item for each player, in their order."""
    values: "Kind | None" = None


Kind: TypeAlias = "Plain | Player | Many | tuple[Kind, ...] | ast.FunctionDef"
Scope: TypeAlias = "dict[str, Kind | None]"
"""None is a variable that must not be read, as it may hold what an earlier player left."""

PLAIN = Plain()
_SEATS = Many(Player("seat"), by_seat=True)


def require(condition: object) -> None:
    if not condition:
        raise UnprovenError


class _Roster:
    """The expressions that stand for all the players, found from the loop around `choose`."""

    def __init__(self, script: Script) -> None:
        helpers = [n for n in script.module.body if isinstance(n, ast.FunctionDef)]
        helpers = [n for n in helpers if not any(map(_is_choice, ast.walk(n))) and n != script.play]
        nodes = [n for top in script.module.body if top not in helpers for n in ast.walk(top)]
        self._bindings = Counter(map(name_bound_by, nodes))
        self.local_names = {
            node: names
            for helper in helpers
            for names in [set(map(name_bound_by, ast.walk(helper)))]
            for node in ast.walk(helper)
        }
        """For each node of a helper, the names that mean something else there."""
        self._definitions = {
            ast.unparse(node.targets[0]): node.value
            for node in nodes
            if isinstance(node, ast.Assign)
        }
        calls = [node for node in nodes if isinstance(node, ast.Call) and _is_choice(node)]
        require(len(calls) == 1 and calls[0].args)
        self.chooser = calls[0].args[0]
        loops = [loop for node in nodes if calls[0] in ast.walk(node) for loop in _loops(node)]
        require(len(loops) == 1)
        self.kinds: dict[str, Many] = {}
        """By the text of the expression."""
        self._add(loops[0])

    def _add(self, players: ast.expr) -> None:
        names = (node.id for node in ast.walk(players) if isinstance(node, ast.Name))
        require(all(self._bindings[name] <= 1 for name in names))
        text = ast.unparse(players)
        match players, self._definitions.get(text):
            case ast.Call(ast.Name("enumerate"), [inner]), _:
                self._add(inner)
            case ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"), [inner])]), _:
                self._add(inner)
            case ast.Call(ast.Name("range"), [_]), _:
                self.kinds[text] = _SEATS
            case ast.Call(ast.Name("range"), [ast.Constant(1), _]), _:
                self.kinds[text] = Many(Player("number"), by_seat=True)
            case _, (
                (ast.Call(ast.Name("range"), [_]) as seats)
                | ast.Call(ast.Name("list"), [ast.Call(ast.Name("range"), [_]) as seats])
            ):
                self._add(seats)
                self.kinds[text] = _SEATS
            case _, definition:
                self.kinds[text] = Many(Player("name"), by_seat=True)
                match definition:
                    case ast.ListComp(
                        _, [ast.comprehension(_, ast.Call(ast.Name("range"), [_]) as numbers, [])]
                    ):
                        self._add(numbers)
                    case ast.ListComp(
                        _, [ast.comprehension(_, ast.Call(_, [_, ast.BinOp(n)]) as numbers, [])]
                    ) if ast.unparse(numbers) == f"range(1, {ast.unparse(n)} + 1)":
                        self._add(ast.Call(ast.Name("range"), [n], []))


def _is_choice(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "choose"


def _loops(node: ast.AST) -> Iterator[ast.expr]:
    """What a loop or a comprehension runs over."""
    if isinstance(node, ast.For):
        yield node.iter
    yield from (generator.iter for generator in getattr(node, "generators", ()))


class Expressions:
    """Gives each expression its kind."""

    def __init__(self, script: Script) -> None:
        self._roster = _Roster(script)
        self._rebound = script.names_bound - {
            name_bound_by(node) for node in ast.walk(script.module) if isinstance(node, ast.alias)
        }
        self.chooser: Kind | None = None

    def call(self, function: ast.FunctionDef, given: Sequence[Kind], scope: Scope) -> Kind:
        raise NotImplementedError

    def roster(self, node: ast.expr) -> Many | None:
        """Its kind, if the expression stands for all the players."""
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        is_shadowed = names & self._roster.local_names.get(node, set())
        return None if is_shadowed else self._roster.kinds.get(ast.unparse(node))

    def kind(self, node: ast.expr, scope: Scope) -> Kind:
        if found := self.roster(node) or self._label(node, scope) or self._by_seat(node, scope):
            return found
        match node:
            case ast.Constant(int() | float() | None) | ast.List([]) | ast.Dict([]):
                return Plain(ast.unparse(node))
            case ast.Attribute(owner, "count" | "get") if isinstance(
                counted := self.kind(owner, scope), Many
            ):  # As in max(OPTIONS, key=votes.count).
                return _method(counted, node.attr, [PLAIN])
            case ast.Name(name):
                return self._variable(name, scope)
            case ast.Call():
                return self._called(node, scope)
            case ast.Subscript(owner, index):
                only = scope.get(ast.unparse(node))  # See `branches`.
                return only or self._item(self.kind(owner, scope), self.kind(index, scope))
            case ast.Compare(left, [operator], [right]):
                return self._compared(self.kind(left, scope), operator, self.kind(right, scope))
            case ast.IfExp(test, body, otherwise):
                return either([*map(self.kind, (body, otherwise), self.branches(test, scope))])
            case ast.Dict([ast.expr() as key], [value]) if self.kind(key, scope) != PLAIN:
                require(isinstance(self.kind(key, scope), Player))
                return Many(_visited(self.kind(key, scope), None), values=self.kind(value, scope))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._collected(node, scope)
            case ast.Lambda(arguments, body):
                inner = scope | {n.arg: PLAIN for n in ast.walk(arguments) if type(n) is ast.arg}
                require(self.kind(body, inner) == PLAIN and not arguments.defaults)
                return PLAIN
        require(not isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom))
        require(getattr(node, "attr", None) not in CHANGING_CALLS)
        parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
        require(all(self.kind(part, scope) == PLAIN for part in parts))
        return PLAIN

    def _variable(self, name: str, scope: Scope) -> Kind:
        found = scope.get(name, PLAIN)
        require(found is not None and name not in CHANGING_CALLS - scope.keys())
        if isinstance(found, ast.FunctionDef):  # It may be called with anything plain.
            require(self.call(found, [], scope) == PLAIN)
        return found if isinstance(found, Player | Many | tuple) else PLAIN

    def branches(self, test: ast.expr, scope: Scope) -> tuple[Scope, Scope]:
        """The variables where `test` holds, and where it fails. A list of one has no order."""
        self.test(test, scope)
        holds = dict(scope)
        match test:
            case ast.Compare(
                ast.Call(ast.Name("len"), [ast.Name(name)]), [ast.Eq()], [ast.Constant(1)]
            ) if isinstance(whole := scope.get(name), Many) and not whole.values:
                holds[f"{name}[0]"] = visit(whole, None)
        return holds, dict(scope)

    def test(self, node: ast.expr, scope: Scope) -> None:
        """A condition. Whether a list is empty does not depend on its order."""
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                self.test(operand, scope)
            case ast.BoolOp(_, operands):
                for operand in operands:
                    self.test(operand, scope)
            case _:
                require(isinstance(self.kind(node, scope), Plain | Many))

    def _label(self, node: ast.expr, scope: Scope) -> Player | None:
        """The name that `choose` is given, such as f"p{seat}", for any player."""
        chooser = self._roster.chooser
        if type(node) is not type(chooser) or isinstance(node, ast.Name | ast.Subscript):
            return None
        pairs = list(zip(ast.walk(node), ast.walk(chooser), strict=False))
        renamed = {(a.id, b.id) for a, b in pairs if type(a) is ast.Name and type(b) is ast.Name}
        if len(renamed := renamed - {("str", "str")}) != 1:
            return None
        ((own, theirs),) = renamed
        player = scope.get(own)
        is_same = ast.dump(node).replace(f"id={own!r}", f"id={theirs!r}") == ast.dump(chooser)
        if is_same and isinstance(player, Player):
            return replace(player, by=f"label of {player.by}")
        return None

    def _by_seat(self, node: ast.expr, scope: Scope) -> Player | Many | None:
        """The seat `i - 1` of the player numbered `i`, or the others' `bids[:i] + bids[i + 1:]`."""
        match node:
            case ast.BinOp(ast.Name(name), ast.Sub(), ast.Constant(1)):
                if isinstance(player := scope.get(name), Player) and player.by == "number":
                    return replace(player, by="seat")
            case ast.BinOp(ast.Subscript(ast.Name(name), ast.Slice(None, ast.Name(seat)))):
                is_others = ast.unparse(node) == f"{name}[:{seat}] + {name}[{seat} + 1:]"
                if is_others and scope.get(name) == Many(PLAIN, by_seat=True):
                    return Many(PLAIN) if scope.get(seat) == _SEATS.items else None
        return None

    def _item(self, owner: Kind, index: Kind) -> Kind:
        match owner, index:
            case Plain(), Plain():
                return PLAIN
            case Many(key, _, values), _ if values and key == index:
                # While a loop fills a dict, only its own player's entry is settled.
                require(getattr(key, "loop", None) in (None, getattr(index, "loop", None)))
                return values
            case Many(items, True, None), Player("seat", loop):
                return _visited(items, loop)
        raise UnprovenError

    def _compared(self, left: Kind, operator: ast.cmpop, right: Kind) -> Kind:
        if _is_none(right):
            require(isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq))
        elif isinstance(right, Many):
            require(isinstance(operator, ast.In | ast.NotIn) and right.items == left)
            require(isinstance(left, Plain | Player) and not _is_unfinished(right))
        elif isinstance(right, Player):
            require(isinstance(operator, ast.Eq | ast.NotEq) and left == right)
        else:
            require(left == right == PLAIN)
        return PLAIN

    def _collected(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, scope: Scope
    ) -> Kind:
        scope, sources = dict(scope), []
        for generator in node.generators:
            sources.append(self.kind(generator.iter, scope))
            bind(generator.target, visit(sources[-1], node), scope)
            for condition in generator.ifs:
                self.test(condition, scope)
        is_dict = isinstance(node, ast.DictComp)
        items = self.kind(node.key if isinstance(node, ast.DictComp) else node.elt, scope)
        values = self.kind(node.value, scope) if isinstance(node, ast.DictComp) else None
        if all(source == PLAIN for source in sources):
            require(items == PLAIN)
            if isinstance(values, Many) and not values.values:  # The players of each option, say.
                return Many(PLAIN, values=Many(values.items))
            require(values in (None, PLAIN))
            return PLAIN
        if is_dict or isinstance(items, Player):  # With a player twice, the last one would win.
            require(isinstance(items, Player) and items.loop is node and len(sources) == 1)
        require(not isinstance(items, tuple) and not isinstance(values, Player | tuple))
        is_whole = len(sources) == 1 and not node.generators[0].ifs
        is_whole &= not isinstance(node, ast.SetComp)
        return Many(_visited(items, None), is_whole and _is_by_seat(sources[0]), values)

    def _called(self, node: ast.Call, scope: Scope) -> Kind:
        match node:
            case ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"), [whole])]) if _is_by_seat(
                self.kind(whole, scope)
            ):
                return _SEATS
        name = ast.unparse(node.func)
        if name in ("choose", "chance") and name not in self._rebound and node.args:
            first = self.kind(node.args[0], scope)
            if name == "chance":
                return visit(first, None)
            require(isinstance(first, Player) and len(node.args) > 1)
            require(self.roster(node.args[1]) or self.kind(node.args[1], scope) == PLAIN)
            self.chooser = first
            return PLAIN
        given = [self.kind(argument, scope) for argument in node.args]
        require(all(self.kind(keyword.value, scope) == PLAIN for keyword in node.keywords))
        if isinstance(function := scope.get(name), ast.FunctionDef):
            return self.call(function, given, scope)
        if isinstance(node.func, ast.Attribute):
            owner = self.kind(node.func.value, scope)
            if isinstance(owner, Many):
                return _method(owner, node.func.attr, given)
        require(self.kind(node.func, scope) == PLAIN)
        if all(kind == PLAIN for kind in given):
            return PLAIN
        require(name.partition(".")[0] not in self._rebound)
        require({keyword.arg for keyword in node.keywords} <= {"default", "reverse", "strict"})
        return _built_in(name.rpartition(".")[2], given)


def _built_in(name: str, given: Sequence[Kind]) -> Kind:
    require(not any(map(_is_unfinished, given)))
    match name, given:
        case "len" | "bool", [Many()]:
            return PLAIN
        case _, [Many(Plain())] if name in _IGNORE_ORDER:
            return PLAIN
        case "list" | "tuple", [Many(items, by_seat)]:
            return Many(items, by_seat)
        case "set", [Many(Plain() | Player() as items)]:
            return Many(items)
        case "Counter", [Many(Plain(), _, None)]:
            return Many(PLAIN, values=PLAIN)
        case "enumerate", [Many(items, True)]:
            return Many((_SEATS.items, items), by_seat=True)
        case "zip", _ if all(map(_is_by_seat, given)):
            return Many(tuple(visit(each, None) for each in given), by_seat=True)
        case "dict", [Many((Player() as key, Plain()), by_seat, None)]:
            return Many(key, by_seat, PLAIN)
        case "dict", [Many(_, _, Plain()) as copied]:
            return copied
        case "fromkeys", [Many(Player() as key, by_seat), Plain()]:
            return Many(key, by_seat, PLAIN)
    raise UnprovenError


def _method(owner: Many, name: str, given: Sequence[Kind]) -> Kind:
    require(not _is_unfinished(owner))
    match name, given:
        case "count", [Plain()] if owner.items == PLAIN:
            return PLAIN
        case "get", [key, *rest] if key == owner.items and owner.values == PLAIN:
            return either([PLAIN, *rest])
        case "keys", []:
            return replace(owner, values=None)
        case "values", [] if owner.values:
            return Many(owner.values, owner.by_seat)
        case "items", [] if owner.values:
            return Many((owner.items, owner.values), owner.by_seat)
    raise UnprovenError


def visit(source: Kind, loop: ast.AST | None) -> Kind:
    """What a loop over `source` is given each time."""
    require(isinstance(source, Plain | Many) and not _is_unfinished(source))
    return _visited(source.items, loop) if isinstance(source, Many) else PLAIN


def _visited(kind: Kind, loop: ast.AST | None) -> Kind:
    if isinstance(kind, tuple):
        return tuple(_visited(part, loop) for part in kind)
    return replace(kind, loop=loop) if isinstance(kind, Player) else kind


def bind(target: ast.expr, kind: Kind, scope: Scope) -> None:
    if isinstance(target, ast.Name):
        scope[target.id] = kind
        if (only := f"{target.id}[0]") in scope:
            scope[only] = None
        return
    require(isinstance(target, ast.Tuple | ast.List) and isinstance(kind, Plain | tuple))
    targets = getattr(target, "elts", [])
    parts = kind if isinstance(kind, tuple) else [PLAIN] * len(targets)
    for part, own in zip(targets, parts, strict=False):
        bind(part, own, scope)


def either(kinds: Sequence[Kind]) -> Kind:
    """The kind of a value that may be any of these. None may stand for no player."""
    if any(isinstance(kind, Player) for kind in kinds):
        kinds = [kind for kind in kinds if not _is_none(kind)]
    require(kinds and all(kind == kinds[0] for kind in kinds))
    return PLAIN if kinds[0] == PLAIN else _visited(kinds[0], None)


def _is_none(kind: Kind) -> bool:
    return isinstance(kind, Plain) and kind.start == "None"


def _is_by_seat(kind: Kind) -> bool:
    return isinstance(kind, Many) and kind.by_seat


def _is_unfinished(kind: Kind) -> bool:
    """Whether it is a dict that a loop is still filling."""
    return isinstance(kind, Many) and bool(getattr(kind.items, "loop", None))
