"""Makes something smaller for as long as it can. It knows no step, and not what it is that it shrinks."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Generic, Protocol, TypeVar

from mlirbugs.reduce.oracle import Oracle
from mlirbugs.syntax.command import Case

# Edits are tried a page at a time, so that a large input gets its coarse edits before the fine ones are even made.
PAGE_CHARACTERS, LEAST_PAGE, MOST_PAGE = 200_000, 24, 600
MAX_LEFT_OUT = 24


class Candidate(Protocol):
    @property
    def case(self) -> Case: ...
    @property
    def size(self) -> int: ...


class Targeted(Protocol):
    @property
    def target(self) -> Hashable: ...


State = TypeVar("State", bound=Candidate)
Edit = TypeVar("Edit", bound=Targeted)


@dataclass(frozen=True)
class Form(Generic[State, Edit]):
    """One way to see a case, with the steps that work on it."""

    apply: Callable[[State, Sequence[Edit]], State]
    leaps: Sequence[Callable[[State], Iterable[Edit]]]  # each keeps a little; the smallest that still fails is taken
    edits: Sequence[Callable[[State], Iterable[Edit]]]  # each removes a little; all that can be are taken together
    leaps_in_order: bool = False  # the first is taken, not the smallest


def shrink(state: State, form: Form[State, Edit], oracle: Oracle) -> Iterator[State]:
    """Yields each smaller state that counts."""
    leapt_from = None
    while True:
        start = state
        if leapt_from is None or 2 * state.size < leapt_from:
            leapt_from = state.size
            if landed := leap(state, form, oracle):
                yield (state := landed)
                continue
        edits = (edit for step in form.edits for edit in step(start))
        taken: list[Edit] = []
        # Once half is gone, the edits that were made for the whole are not worth their cost.
        while 2 * state.size >= start.size and (page := list(islice(edits, _page_size(state)))):
            for state in _take_together(start, taken, page, form, oracle):
                yield state
        if state is start:
            return


def _page_size(state: Candidate) -> int:
    return min(max(PAGE_CHARACTERS // (len(state.case.input) + 1), LEAST_PAGE), MOST_PAGE)


def leap(state: State, form: Form[State, Edit], oracle: Oracle) -> State | None:
    landings = (form.apply(state, [edit]) for step in form.leaps for edit in step(state))
    smaller = [each for each in oracle.in_time(landings) if each.size < state.size]
    if not form.leaps_in_order:
        smaller.sort(key=lambda each: each.size)
    found = oracle.first(each.case for each in smaller)
    return None if found is None else smaller[found]


def _order(state: Candidate) -> tuple[int, int]:
    return state.size, len(state.case.input)


def _take_together(
    start: State, taken: list[Edit], page: list[Edit], form: Form[State, Edit], oracle: Oracle
) -> Iterator[State]:
    """All edits were made for `start`. Those of the page that count are added to `taken`."""
    best, targets = form.apply(start, taken) if taken else start, {edit.target for edit in taken}
    singles = [(form.apply(start, [*taken, edit]), edit) for edit in oracle.in_time(page) if edit.target not in targets]
    singles = sorted((pair for pair in singles if _order(pair[0]) < _order(best)), key=lambda pair: _order(pair[0]))
    hopes = oracle.screen([each.case for each, _ in singles])
    edits = [edit for position, (_, edit) in enumerate(singles) if hopes is None or hopes[position]]
    while edits:
        tried: list[tuple[State, list[int]]] = []
        groups = chain(_groups(edits) if hopes else (), ([position] for position in range(len(edits))))
        for group in oracle.in_time(groups):
            state = form.apply(start, [*taken, *(edits[position] for position in group)])
            if _order(state) < _order(best):
                tried.append((state, group))
        if (found := oracle.first(state.case for state, _ in tried)) is None:
            return
        best, group = tried[found]
        yield best
        taken += [edits[position] for position in group]
        targets = {edit.target for edit in taken}
        edits = [edit for edit in edits[group[-1] + 1 :] if edit.target not in targets]
        if hopes and len(group) > 1:
            return  # screening the rest anew costs no more than trying it


def _groups(edits: Sequence[Targeted]) -> Iterator[list[int]]:
    """Edits that each keep the failure may lose it together. A miss costs little, so the boldest groups go first."""
    best = sorted({edit.target: position for position, edit in reversed(list(enumerate(edits)))}.values())
    yield best
    for position in reversed(best[:MAX_LEFT_OUT]):
        yield [each for each in best if each != position]
    length = len(best)
    while (length := length * 3 // 4) > 1:
        yield best[:length]
