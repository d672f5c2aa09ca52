"""Chooses what goes into the prompt, within a budget."""

from collections.abc import Iterable, Sequence
from functools import cache

from wellkept import limits, storage
from wellkept.core import checks, prompt, recall
from wellkept.core.engine import Engine, Scoped
from wellkept.records import Context, Fact, Item
from wellkept.search.filters import Filter

MATCHES = 10  # log entries, messages and documents to consider
SHORTEST_LINE = 3  # in tokens by any count, which bounds how many facts can fit


def build(
    scoped: Scoped,
    query: str | None,
    budget: int,
    kinds: Iterable[str],
    exclude: Iterable[int],
    relevant_only: bool = False,
) -> Context:
    budget = checks.whole(budget, "budget", 0, limits.BUDGET_TOKENS)
    wanted = checks.kinds(kinds)
    shown = frozenset(checks.item_id(id) for id in checks.several(exclude, "exclude"))
    query = checks.string("" if query is None else query, "query", limits.QUERY_CHARS).strip()
    most = budget // SHORTEST_LINE + 1
    asked = cache(
        lambda: recall.parse(scoped, query)
    )  # embedded once, and only if it comes to a search

    facts: list[Fact] = []
    total = 0
    if "fact" in wanted and not relevant_only:
        with scoped.read() as tx:
            foremost, total = storage.facts.foremost(tx, shown, most, now := scoped.now())
        facts = [fact.as_fact(now) for fact in foremost]
    others = tuple(kind for kind in wanted if relevant_only or kind != "fact")
    matches = []
    if query and others:
        found = recall.search(scoped, asked(), MATCHES, Filter(others, exclude=shown))
        matches = [each for each in found if each.relevant]

    block = _Block(scoped.engine, budget, total + len(matches))
    if len(facts) == total and block.take_all(facts):
        block.take(each.hit.item for each in matches)
    else:
        if query:
            only = Filter(("fact",), exclude=shown)
            matches += recall.search(scoped, asked(), min(most // 4 + 1, limits.K), only)
            matches.sort(key=lambda each: (not each.relevant, -each.hit.score))
        pinned = [fact for fact in facts if fact.pinned]
        block.take([*pinned, *(each.hit.item for each in matches), *facts])

    context = block.finish()
    asked_for = {each.hit.id for each in matches if each.relevant and each.hit.kind == "fact"}
    recall.mark_referenced(scoped, [id for id in context.ids if id in asked_for])
    return context


class _Block:
    """A prompt block being filled, out of a known number of candidates."""

    def __init__(self, engine: Engine, budget: int, candidates: int) -> None:
        self._count = engine.count_tokens
        self._timezone = engine.clock.timezone
        self._budget = budget
        self._candidates = candidates
        self._chosen: dict[int, Item] = {}

    def take_all(self, offered: Sequence[Item]) -> bool:
        """Take every one of these, or none."""
        fits = self._count(self._render(offered)) <= self._budget
        if fits:
            self._chosen = {item.id: item for item in offered}
        return fits

    def take(self, offered: Iterable[Item]) -> None:
        """Take each in turn that still fits."""
        room = self._budget - self._count(self._render(list(self._chosen.values())))
        headings = {prompt.heading(item) for item in self._chosen.values()}
        for item in offered:
            if item.id in self._chosen:
                continue
            heading = prompt.heading(item)
            added = "" if heading in headings else f"{heading}\n"
            cost = self._count(f"{added}{prompt.line(item, self._timezone)}\n")
            if cost <= room:
                room -= cost
                headings.add(heading)
                self._chosen[item.id] = item

    def finish(self) -> Context:
        # A caller's counter need not be additive, so the whole is what counts in the end.
        chosen = list(self._chosen.values())
        while (tokens := self._count(text := self._render(chosen))) > self._budget and chosen:
            chosen.pop()
        if tokens > self._budget or not self._candidates:
            return Context("", 0, (), self._candidates)
        return Context(text, tokens, tuple(item.id for item in chosen), self._left_out(chosen))

    def _render(self, chosen: Sequence[Item]) -> str:
        return prompt.render(chosen, self._left_out(chosen), self._timezone)

    def _left_out(self, chosen: Sequence[Item]) -> int:
        return max(0, self._candidates - len(chosen))
