"""Chooses what goes into the prompt, within a budget."""

from collections.abc import Iterable, Sequence
from functools import cache

from wellkept import limits
from wellkept.core import checks, prompt
from wellkept.core.engine import Engine
from wellkept.core.recall import Filter, Recall
from wellkept.records import Context, Fact, Item
from wellkept.storage import items

CURRENT = "FROM items WHERE scope = :scope AND kind = 'fact' AND until IS NULL AND id NOT IN :shown"
MATCHES = 10  # log entries, messages and documents to consider
SHORTEST_LINE = 3  # in tokens by any count, which bounds how many facts can fit


class Contexts(Recall):
    def context(
        self,
        query: str | None = None,
        *,
        budget: int = 1500,
        kinds: Iterable[str] = ("fact", "log"),
        exclude: Iterable[int] = (),
        relevant_only: bool = False,
    ) -> Context:
        """A block for the prompt, never over `budget` tokens.

        While all current facts fit, all go in. Beyond that: the pinned, then the best for the
        query. Other kinds go in only where they bear on the query; with `relevant_only`, so do
        facts. `exclude` holds ids that the model has already been shown.
        """
        budget = checks.whole(budget, "budget", 0, limits.BUDGET_TOKENS)
        wanted = checks.kinds(kinds)
        shown = frozenset(checks.item_id(id) for id in checks.several(exclude, "exclude"))
        query = checks.string("" if query is None else query, "query", limits.QUERY_CHARS).strip()
        most = budget // SHORTEST_LINE + 1
        asked = cache(lambda: self._ask(query))  # embedded once, and only if it comes to a search

        facts: list[Fact] = []
        total = 0
        if "fact" in wanted and not relevant_only:
            facts, total = self._foremost_facts(shown, most)
        others = tuple(kind for kind in wanted if relevant_only or kind != "fact")
        matches = []
        if query and others:
            found = self._rank(asked(), MATCHES, Filter(others, exclude=shown))
            matches = [each for each in found if each.relevant]

        block = _Block(self._engine, budget, total + len(matches))
        if len(facts) == total and block.take_all(facts):
            block.take(each.hit.item for each in matches)
        else:
            if query:
                only = Filter(("fact",), exclude=shown)
                matches += self._rank(asked(), min(most // 4 + 1, limits.K), only)
                matches.sort(key=lambda each: (not each.relevant, -each.hit.score))
            pinned = [fact for fact in facts if fact.pinned]
            block.take([*pinned, *(each.hit.item for each in matches), *facts])

        context = block.finish()
        asked_for = {each.hit.id for each in matches if each.relevant and each.hit.kind == "fact"}
        self._referenced([id for id in context.ids if id in asked_for])
        return context

    def _foremost_facts(self, shown: frozenset[int], most: int) -> tuple[list[Fact], int]:
        """The pinned, important and recent first; and how many there are in all."""
        with self._read() as tx:
            rows = tx.rows(
                f"SELECT * {CURRENT} ORDER BY pinned DESC, importance DESC, at DESC, id DESC "
                "LIMIT :most",
                shown=list(shown),
                most=most,
            )
            total = len(rows)
            if total == most:
                total = tx.value(f"SELECT count(*) {CURRENT}", shown=list(shown))
        return [items.as_fact(row) for row in rows], total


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
