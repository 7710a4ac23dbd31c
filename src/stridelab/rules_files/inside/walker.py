"""Finds every way that a game can go by calling `play` once for each ending.

It goes in depth-first order, replaying the steps that this ending shares with the last. A play that
comes to a junction just as an earlier one did is cut short, and the host copies what followed.
"""

import json
import random
import re
from copy import deepcopy
from typing import Any

from stridelab.rules_files.inside.junctions import Junctions
from stridelab.rules_files.inside.steps import describe_step, listed
from stridelab.rules_files.inside.values import (
    frozen,
    is_fraction,
    is_hashable,
    label,
    plain,
    shows_all,
)

MAX_DEPTH = 1000
MAX_STATE_LENGTH = 2000
MAX_STEPS_KNOWN = 50_000
FORBIDDEN = -float("inf")
REPEAT = "a repeat"
TOO_DEEP = (
    f"one play has passed the depth limit of {MAX_DEPTH} steps. Bound the loop, or end each round "
    "with `return again(state)`"
)
MORE_THAN_JSON = re.compile(r"[<{]|\w\(")
"""Found in the text of a value whose label does not follow from its JSON."""


class Walker:
    def __init__(self) -> None:
        self.play: Any = None
        """Calls `play` with a dict of its arguments."""
        self.arguments: dict[str, Any] = {}
        self.pristine: dict[str, Any] = {}
        """The arguments, apart from any change that a play makes to a list or dict among them."""
        self.has_mutable_arguments = False
        self.has_mutable_values = False
        self.copies = True
        """Whether the rules could change a dict of payoffs after they have handed it over."""
        self.restart: Any = None
        """If it is set, it runs the top of the file anew before each play."""

        self.known: dict[str, tuple[int, list[Any]]] = {}
        """By its arguments as text, each distinct step's number and its values, last first."""
        self.step_count = 0
        self.states: list[Any] = []
        self.state_numbers: dict[Any, int] = {}
        self.has_plain_states = True
        """Whether all are numbers, text or tuples of them."""
        self.by_text: Any = None
        """Once a state has been slow to look up as it is: the numbers of states by their text."""
        self.new_steps: list[Any] = []
        self.new_states: list[Any] = []
        """What the host has not been told yet."""

        self.stage = 0
        self.rounds, self.next_round = 0, 1
        """The fewest `again`s that lead to this stage, and the first stage that needs more."""
        self.junctions = Junctions()
        self.nodes = 0
        """The count of those that have been reported."""
        self.path: list[Any] = []
        """The values of the steps so far, last first."""
        self.untried: list[list[Any]] = []
        self.replay: list[Any] = []
        self.retrace: list[Any] = []
        """Takes the place of `replay` where a step must give one of the caller's own objects."""
        self.endings: list[Any] = []
        self.visits: list[int] = []
        """For each step that is met, its number and the count of endings before it.

        A repeat of node n stands here as the step -2 - n.
        """

        self.guide: Any = None
        """Outside a walk: gives the branch to take, from the number of branches."""
        self.taken: list[int] = []
        self.last_return = 0

    # What the rules call

    def choose(self, player: Any, options: Any, name: Any = None, seen_by: Any = None) -> Any:
        if self.replay:
            return self.replay.pop()
        if player is None:
            raise ValueError("choose needs a player's name first, but got None")
        return self.step(player, options, name, seen_by)

    def chance(self, outcomes: Any, name: Any = None, seen_by: Any = None) -> Any:
        if self.replay:
            return self.replay.pop()
        return self.step(None, outcomes, name, seen_by)

    def reveal(self, value: Any, name: Any = None, seen_by: Any = None) -> Any:
        if self.replay:
            return self.replay.pop()
        return self.step(None, [value], name or "shown", seen_by)

    def again(self, state: Any, payoffs: Any = None, discount: Any = 1) -> Any:
        if self.copies and isinstance(payoffs, dict):
            payoffs = dict(payoffs)
        try:
            if self.by_text is None:
                return ("again", self.state_numbers[state], payoffs, discount)
            return ("again", self.by_text[repr(state)], payoffs, discount)
        except (KeyError, TypeError):
            if "state" not in self.pristine:
                raise ValueError("again needs a parameter `state`, as in play(state=0)") from None
            if payoffs and isinstance(payoffs, dict) and FORBIDDEN in payoffs.values():
                # A forbidden move may lead out of bounds, and no play follows it.
                known = self.state_numbers.get(frozen(state))
                return payoffs if known is None else ("again", known, payoffs, discount)
            return ("again", self.number_of(state), payoffs, discount)

    def arrive(self, junction: int, values: Any, loops: Any) -> bool:
        """End the play if it can only repeat an earlier one. Rules with junctions catch nothing."""
        if self.guide or self.retrace:
            return True
        node = self.nodes + len(self.visits) // 2 + len(self.endings)
        route = [self.stage] + [len(rest) for rest in self.untried]
        earlier = self.junctions.earlier(junction, values, loops, node, route)
        if earlier is None:
            return True
        self.visits += (-2 - earlier, len(self.endings))
        raise KeyboardInterrupt(REPEAT)

    def summed(self, numbered: dict[Any, Any]) -> dict[Any, Any]:
        """Probabilities by outcome, from those by (place, outcome)."""
        outcomes: dict[Any, Any] = {}
        for (_, outcome), chance in numbered.items():
            outcomes[outcome] = outcomes[outcome] + chance if outcome in outcomes else chance
        return outcomes

    def returning(self, value: Any, line: int) -> Any:
        self.last_return = line
        return value

    # Steps and states

    def step(self, player: Any, options: Any, name: Any, seen_by: Any) -> Any:
        key = repr((player, options, name, seen_by))
        known = self.known.get(key)
        if known is None or self.guide or self.has_mutable_values:
            if self.play is None:
                raise ValueError("choose, chance and reveal can only be called while play runs")
            if not isinstance(options, (list, tuple, range, dict)):
                return self.step(player, listed(options, player), name, seen_by)
            if self.retrace:
                return own_copy(self.retrace.pop(), options)
            known = known or self.learn(key, player, options, name, seen_by)
            if self.guide:
                self.taken.append(known[0])
                if len(self.taken) > MAX_DEPTH:
                    raise ValueError(TOO_DEEP)
                return own_copy(known[1][-1 - self.guide(len(known[1]))], options)
        number, values = known
        path = self.path
        if len(path) >= MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        self.visits += (number, len(self.endings))
        self.untried.append(values[:-1])
        path.insert(0, values[-1])
        return own_copy(path[0], options) if self.has_mutable_values else path[0]

    def learn(self, key: str, player: Any, options: Any, name: Any, seen_by: Any) -> Any:
        described, values = describe_step(player, options, name, seen_by)
        if described[1] is not values:
            self.has_mutable_values = self.has_mutable_values or not is_hashable(tuple(values))
            values = deepcopy(values)
        found = (self.step_count, values[::-1])
        if self.step_count < MAX_STEPS_KNOWN:
            self.known[key] = found
        self.step_count += 1
        self.new_steps.append(described)
        return found

    def number_of(self, state: Any) -> int:
        text = repr(state)
        is_json = not MORE_THAN_JSON.search(text)
        is_key = is_json and "[" not in text
        key = state if is_key else frozen(state)
        number = self.state_numbers.get(key)
        if number is None:
            if not is_key:
                state, self.has_plain_states = deepcopy(state), False
            is_named = not is_json or len(text) > MAX_STATE_LENGTH // 2
            self.new_states.append([plain(state), name_of(state)] if is_named else [state, None])
            number = self.state_numbers[key] = len(self.states)
            self.states.append(state)
        if (self.by_text is not None or not is_key) and (is_json or shows_all(text)):
            self.by_text = self.by_text or {}
            self.by_text[text] = number
        return number

    def enter(self, stage: int) -> None:
        if "state" in self.pristine:
            self.pristine["state"] = self.states[stage]
        self.has_mutable_arguments = not is_hashable(tuple(self.pristine.values()))
        self.arguments = deepcopy(self.pristine)

    # What the host calls

    def begin(
        self, play: Any, arguments: dict[str, Any], copies: bool, junctions: int, shared: Any
    ) -> None:
        self.play, self.copies = play, copies
        self.junctions.prepare(junctions, shared)
        if self.restart is not None:
            self.junctions.close_all()
        self.pristine = deepcopy(arguments)
        self.number_of(arguments.get("state"))

    def with_floats(self, value: Any) -> Any:
        """`value` with its fractions as floats, since the host has no class for them."""
        if isinstance(value, dict):
            return {self.with_floats(k): self.with_floats(v) for k, v in value.items()}
        if isinstance(value, (list, tuple)):
            items = [self.with_floats(item) for item in value]
            return items if isinstance(value, list) else tuple(items)
        return float(value) if is_fraction(value) else value

    def report(self, result: Any) -> str:
        """`result`, with the steps and states that have been met since the last report."""
        text = json.dumps(
            [result, self.new_steps, self.new_states], default=lambda value: plain(value)
        )
        self.new_steps, self.new_states = [], []
        return text

    def walk(self, count: int) -> str:
        """Go on for `count` plays. Reports the endings, the visits, the stage and its round."""
        play = self.play if self.restart is None else self.afresh
        path, untried, replay, retrace = self.path, self.untried, self.replay, self.retrace
        endings: list[Any] = []
        self.endings, self.visits, self.taken, self.guide = endings, [], [], None
        self.enter(self.stage)
        arguments, mutable, copies = self.arguments, self.has_mutable_arguments, self.copies
        failed = False
        for _ in range(count):
            if mutable and arguments != self.pristine:
                arguments = deepcopy(self.pristine)
            (retrace if self.has_mutable_values else replay).extend(path)
            try:
                ending = play(arguments)
                endings.append(dict(ending) if copies and isinstance(ending, dict) else ending)
            except BaseException as stop:  # noqa: BLE001
                failed = str(stop) != REPEAT
            if replay or retrace or failed:
                return self.fault(play)
            while untried and not untried[-1]:
                untried.pop()
                path.pop(0)
            if untried:
                path[0] = untried[-1].pop()
            elif self.move_on():
                state = self.pristine["state"]
                if not self.has_plain_states:
                    state, mutable = deepcopy(state), mutable or not is_hashable(state)
                arguments["state"] = state
            else:
                break
        self.nodes += len(self.visits) // 2 + len(endings)
        return self.report([endings, self.visits, self.stage, self.rounds])

    def fault(self, play: Any) -> str:
        """Repeat the last play, since the sandbox forgets the line of an error that meets a `try`.

        If it does not fail, the rules are not repeatable.
        """
        self.replay.clear()
        self.retrace.clear()
        (self.retrace if self.has_mutable_values else self.replay).extend(self.path)
        self.junctions.close_all()
        self.enter(self.stage)
        play(self.arguments)
        return self.report(None)

    def move_on(self) -> bool:
        """Go to the next stage, if there is one."""
        self.stage += 1
        if self.stage == len(self.states):
            return False
        if self.stage == self.next_round:
            self.rounds, self.next_round = self.rounds + 1, len(self.states)
        self.pristine["state"] = self.states[self.stage]
        return True

    def afresh(self, arguments: Any) -> Any:
        self.restart()
        return self.play(arguments)

    def guided(self, stage: int, guide: Any) -> Any:
        """Play once outside the walk, which is left as it was."""
        path, self.path, self.taken, self.guide = self.path, [], [], guide
        self.enter(stage)
        result = (self.play if self.restart is None else self.afresh)(self.arguments)
        self.path = path
        return dict(result) if isinstance(result, dict) else result

    def sample(self, count: int) -> str:
        """The steps and ending of the same `count` plays each time. The first takes branch 0."""
        pick = picker(0)
        guides = [lambda branches: 0] + [pick] * (count - 1)
        return self.report([[self.guided(0, guide), self.taken] for guide in guides])

    def follow(self, routes: list[list[int]], replayed: int) -> str:
        """The ending and steps of a play for each route: its branches, then always branch 0.

        For speed, the first `replayed` steps are taken to have the options of the very first, and
        are not reported.
        """
        values = next(iter(self.known.values()))[1]
        plays = []
        for route in routes:
            picked = [values[-1 - branch] for branch in route[:replayed][::-1]]
            (self.retrace if self.has_mutable_values else self.replay).extend(picked)
            ahead = route[replayed:][::-1]
            result = self.guided(0, lambda n, ahead=ahead: ahead.pop() % n if ahead else 0)
            plays.append([result, self.taken])
        return self.report(plays)

    def survey(self, stage: int, count: int, seed: int) -> str:
        """Play `count` times at random, moving on to each new state.

        Reports the steps of each play, and the stage to go on from.
        """
        pick = picker(seed)
        plays: list[list[int]] = []
        for _ in range(count):
            known = len(self.states)
            self.guided(stage, pick)
            plays.append(self.taken)
            if len(self.states) > known:
                stage = known
        return self.report([plays, stage])

    def keep_states(self, count: int) -> None:
        self.states = self.states[:count]
        self.state_numbers = {key: n for key, n in self.state_numbers.items() if n < count}
        if self.by_text is not None:
            self.by_text = {text: n for text, n in self.by_text.items() if n < count}

    def trace(self, routes: list[list[int]]) -> int:
        """Follow a route in each stage, then fail at the next step or give the line of return."""
        ahead = [branch for route in routes for branch in route][::-1]
        stage = 0
        for _ in routes[:-1]:
            stage = self.guided(stage, lambda branches: ahead.pop())[1]
        self.last_return = 0
        self.guided(stage, lambda branches: ahead.pop())
        return self.last_return


def name_of(state: Any) -> str:
    name = label(state)
    if len(name) > MAX_STATE_LENGTH:
        raise ValueError(
            f"the state has grown past the limit of {MAX_STATE_LENGTH} characters. Keep in it "
            "only what the future depends on, and not the whole history"
        )
    return name


def picker(seed: int) -> Any:
    generator = random.Random(seed)
    return lambda branches: int(generator.random() * branches)


def own_copy(value: Any, options: Any) -> Any:
    """The option itself, so that a change to it shows wherever else the rules hold it."""
    if is_hashable(value):
        return value
    for option in options:
        if option == value:
            return option
    return deepcopy(value)
