"""One scope's memory.

What a search does not need is imported on first use, so that it starts sooner.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from types import EllipsisType
from typing import TYPE_CHECKING, Any, cast

import wellkept
from wellkept import core, limits
from wellkept.core import (
    checks,
    facts,
    included,
    log,
    profile,
    unembedded,
    upkeep,
    versions,
)
from wellkept.core.clock import When
from wellkept.core.recall import search
from wellkept.errors import InvalidInput
from wellkept.records import (
    ApiKey,
    Context,
    Fact,
    Forgotten,
    Hit,
    Item,
    LogEntry,
    Message,
    Person,
    Scope,
    Section,
    Stats,
)
from wellkept.search.index import Progress
from wellkept.search.labels import Where
from wellkept.wire.calls import READS, SETTLES, STORES, TAKES, Handle, adapted, call, local_only

if TYPE_CHECKING:
    from wellkept.api.documents import DocumentStore
    from wellkept.api.thread import Thread

NO_FOLDERS = "it has no access to your folders."


class User(Handle):
    """All that is remembered in one (user, project, environment). Get one from `Memory.user`."""

    _owner = "user"

    def __repr__(self) -> str:
        return f"User({self.scope})"

    @property
    def scope(self) -> Scope:
        return cast(Scope, self._place.scope)

    @property
    def documents(self) -> "DocumentStore":
        """Files and JSON values by key. They are searched on request, and never always loaded."""
        from wellkept.api.documents import DocumentStore

        return DocumentStore(self._place)

    @property
    def included(self) -> tuple[Scope, ...]:
        """The other scopes that reads cover."""
        return tuple(self._place.included)

    def including(self, *others: "User") -> "User":
        """The same user, with other scopes of the store to read from: shared ones, or projects.

        `recall`, `context`, `preview`, `quote`, `get` and a thread's `window` then cover them all,
        ranked together, and name the origin of what is not the user's own. `forget` covers those
        that are the same person's. Every other call stays in the user's own scope.
        """
        if not all(isinstance(each, User) and each._location == self._location for each in others):
            raise InvalidInput("including takes users and shared scopes of the same store.")
        more = (scope for each in others for scope in (each.scope, *each.included))
        scopes = included.included(self.scope, [*self.included, *more])
        return User(replace(self._place, included=scopes))

    @property
    @adapted
    def _location(self) -> str:
        return self._scoped.engine.store.location

    @call(READS)
    def get(self, id: int, *, include_private: bool = True) -> Item:
        """The fact, log entry, message or document with this id.

        Without `include_private`, it refuses a message in a private thread or off the record.
        """
        return included.get(self._scoped, id, include_private)

    @call(READS)
    def stats(self) -> Stats:
        """How many of each kind there are."""
        return self._scoped.stats()

    # Facts

    @call(STORES)
    def remember(
        self,
        text: str,
        *,
        key: str | None = None,
        section: str | None = None,
        tags: Iterable[str] = (),
        importance: float = facts.DEFAULT_IMPORTANCE,
        pinned: bool = False,
        at: When | None = None,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        replaces: int | None = None,
        allow_secrets: bool = False,
        until: When | None = None,
        reason: str | None = None,
    ) -> Fact:
        """Keep a fact, true from `at` and through `until`. The same text gives the same fact.

        The same `key`, or `replaces`, ends the older fact when this one begins, and `reason` says
        why. Its key, section and pin carry over. A keyed fact dated before the current one goes
        into history instead.
        """
        draft = facts.draft(
            self._scoped.engine,
            text,
            key=key,
            section=section,
            tags=tags,
            importance=importance,
            pinned=pinned,
            at=at,
            source=source,
            metadata=metadata,
            replaces=replaces,
            until=until,
            reason=reason,
            allow_secrets=allow_secrets,
        )
        return facts.remember(self._scoped, [draft])[0]

    @call(STORES)
    def remember_many(self, facts: Iterable[Mapping[str, Any]]) -> list[Fact]:
        """Keep all of these or none. Each dict holds the arguments of `remember`."""
        return core.facts.remember_many(self._scoped, facts)

    @call(READS)
    def facts(
        self,
        *,
        key: str | None = None,
        section: str | None = None,
        tags: Iterable[str] = (),
        where: Where | None = None,
        retired: bool = False,
        limit: int | None = None,
        after: int | None = None,
        upcoming: bool = False,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        containing: str | None = None,
    ) -> list[Fact]:
        """The facts that hold now, or else the retired or the upcoming ones, by id.

        `since` and `until` bound when they begin. `after` is the last id of the page before. Each
        word of `containing` must stand in the text, key, section or tags, in any case.
        """
        names = {"key": key, "section": section, "source": source}
        labels = checks.labels(tags, where)
        return facts.listed(
            self._scoped, names, labels, (since, until), retired, upcoming, limit, after, containing
        )

    @call(READS)
    def profile(self) -> dict[str, list[Fact]]:
        """What holds now and what is open, by topic. Facts with no topic are under "other"."""
        return profile.by_topic(self._scoped)

    @call(SETTLES, uses_model=True)
    def build_profile(self, *, topics: Iterable[str] | None = None) -> "wellkept.Promotion":
        """Promote every thread's unread turns, the oldest thread first, as after an import."""
        return core.promotion.promote_all(self._scoped, topics)

    @call(READS)
    def people(self) -> list[Person]:
        """The people and pets in the user's life with what is known, the last mentioned first."""
        from wellkept.core import people

        return people.listed(self._scoped)

    @call(READS)
    def sections(self) -> list[Section]:
        """The headings of the current facts, by name, with the nameless one last."""
        return facts.sections(self._scoped)

    @call(READS)
    def facts_under(
        self, section: str | None, *, skip: int = 0, limit: int | None = None
    ) -> list[Fact]:
        """The current facts under a heading, or under none, by id and from any position."""
        return facts.under(self._scoped, section, skip, limit)

    @call(READS)
    def history(self, id: int) -> list[Fact]:
        """Every version of a fact, oldest first."""
        return facts.history(self._scoped, id)

    @call(READS)
    def sources(self, id: int) -> list[Message]:
        """The messages that a fact or log entry was taken from, and that are still there."""
        return facts.sources(self._scoped, id)

    @call(STORES)
    def update(
        self,
        id: int,
        text: str | None = None,
        *,
        key: str | EllipsisType | None = ...,
        section: str | EllipsisType | None = ...,
        tags: Iterable[str] | None = None,
        importance: float | None = None,
        pinned: bool | None = None,
        source: str | EllipsisType | None = ...,
        metadata: Mapping[str, Any] | None = None,
        allow_secrets: bool = False,
        until: When | EllipsisType | None = ...,
    ) -> Fact:
        """Correct a fact in place. `None` clears a key, section, source or end date.

        When the truth itself has changed, use `remember(..., replaces=id)`.
        """
        values: dict[str, Any] = {
            "text": text,
            "tags": tags,
            "importance": importance,
            "pinned": pinned,
            "metadata": metadata,
        }
        clearable = {"key": key, "section": section, "source": source, "until": until}
        changes = {field: value for field, value in values.items() if value is not None}
        changes |= {field: value for field, value in clearable.items() if value is not ...}
        return facts.correct(self._scoped, id, changes, allow_secrets)

    @call(STORES)
    def retire(self, id: int, *, reason: str | None = None) -> Fact:
        """Mark a fact as no longer true, or call off an upcoming one. It stays in history.

        With a `reason`, a search still finds it, marked as past.
        """
        return facts.retire(self._scoped, id, reason)

    @call(STORES)
    def restore(self, id: int) -> Fact:
        """Make a retired or replaced fact current again, as if it had never ended."""
        return facts.restore(self._scoped, id)

    # The log

    @call(STORES)
    def log(
        self,
        text: str,
        *,
        at: When | None = None,
        tags: Iterable[str] = (),
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        allow_secrets: bool = False,
    ) -> LogEntry:
        """Note that something happened, now or at `at`."""
        draft = log.draft(self._scoped.engine, text, at, tags, source, metadata, allow_secrets)
        return log.add(self._scoped, [draft])[0]

    @call(STORES)
    def log_many(self, entries: Iterable[Mapping[str, Any]]) -> list[LogEntry]:
        """Note all of these or none. Each dict holds the arguments of `log`."""
        drafts = checks.each(partial(log.draft, self._scoped.engine), entries, "entry")
        return log.add(self._scoped, drafts)

    @call(READS)
    def logs(
        self,
        since: When | None = None,
        until: When | None = None,
        *,
        tags: Iterable[str] = (),
        where: Where | None = None,
        newest_first: bool = False,
        limit: int | None = None,
        after: int | None = None,
    ) -> list[LogEntry]:
        """Entries in time order, ends included. `after` is the last id of the page before."""
        labels = checks.labels(tags, where)
        return log.listed(self._scoped, since, until, labels, newest_first, limit, after)

    # Threads

    def thread(self, id: str, *, ttl: timedelta | None = None, private: bool = False) -> "Thread":
        """The thread with this id. With `ttl`, it expires that long after its last write.

        With `private`, it is never recalled in another thread or promoted. Both settings are kept.
        """
        from wellkept.api.thread import Thread

        thread = Thread(self._place, id)
        if ttl is not None:
            thread.set_ttl(ttl)
        if checks.flag(private, "private"):
            thread.set_private(True)
        return thread

    def threads(
        self,
        *,
        archived: bool | None = None,
        limit: int | None = None,
        after: str | None = None,
        cursor: str | None = None,
    ) -> list["Thread"]:
        """The threads that hold a message, most recently written first.

        For the next page, give the last thread's `cursor`, which keeps its place even if that
        thread is written to or deleted. `after`, a thread's id, goes on from where that is now.
        """
        from wellkept.api.thread import Thread

        found = self._threads(archived, limit, after, cursor)
        return [Thread(self._place, *each) for each in found]

    @call(READS)
    def _threads(
        self,
        archived: bool | None = None,
        limit: int | None = None,
        after: str | None = None,
        cursor: str | None = None,
    ) -> list[tuple[str, str]]:
        """The id and the cursor of each."""
        from wellkept.core.threads import history

        return history.listed(self._scoped, archived, limit, after, cursor)

    # Search and the prompt

    @call(READS)
    def recall(
        self,
        query: str,
        *,
        k: int = 10,
        kinds: Iterable[str] = ("fact", "log"),
        tags: Iterable[str] = (),
        where: Where | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        section: str | None = None,
        source: str | None = None,
        mark_used: bool = True,
    ) -> list[Hit]:
        """The `k` best matches by meaning and keyword, among the items that pass the filters.

        `since` and `until` include their ends. `as_of` searches what was true at that time.
        Without it, facts are the current ones, and those that the query asks for by their time
        ("in March") or by why they ended. Their `status` tells them apart.

        The facts found count as used, and so stay off `review`'s stale list. When a person is
        only browsing, pass `mark_used=False`.
        """
        only = search.filter_of(
            self._scoped, kinds, checks.labels(tags, where), since, until, as_of, section, source
        )
        return search.recall(self._scoped, query, k, only, mark_used)

    @call(READS)
    def related(self, id: int, *, k: int = 5) -> list[Fact]:
        """Current facts that may repeat or contradict this one, the closest first."""
        return search.related(self._scoped, id, k)

    @call(READS, budget="budget")
    def context(
        self,
        query: str | None = None,
        *,
        budget: int = 1500,
        kinds: Iterable[str] = ("fact", "log"),
        exclude: Iterable[int] = (),
        relevant_only: bool = False,
        tags: Iterable[str] = (),
        where: Where | None = None,
        source: str | None = None,
        earlier: Iterable[str] = (),
    ) -> Context:
        """A block for the prompt, never over `budget` tokens.

        Pinned facts come first, then those that the query calls for, then some 300 tokens of the
        profile. Facts that you saved fill what is left. Other kinds go in only where they bear on
        the query; with `relevant_only`, so do facts. `earlier` holds the last turns, for a query
        that leans on them. `exclude` holds ids that the model has already been shown. `tags`,
        `where` and `source` filter as in `recall`, and pinned facts are no exception.
        """
        from wellkept.core.recall import context

        labels = checks.labels(tags, where)
        only = search.filter_of(self._scoped, kinds, labels, None, None, None, source=source)
        asked = context.request(query, budget, only, exclude, relevant_only, earlier)
        return context.build(self._scoped, asked)

    @call(READS, budget="recall")
    def preview(
        self,
        message: str,
        *,
        recall: int = 1000,
        kinds: Iterable[str] = ("fact", "log", "message", "document"),
        as_of: When | None = None,
        budget: int = 4000,
    ) -> Context:
        """The block that `Thread.window(budget, recall=recall)` would attach in a new thread.

        Nothing is stored, and no fact counts as used. `as_of` draws on what was true at that time.
        """
        from wellkept.core.recall import attaching, context

        labels = checks.labels((), None)
        only = search.filter_of(self._scoped, kinds, labels, None, None, as_of)
        asked = context.request(message, recall, only, (), False)
        return attaching.preview(
            self._scoped, asked, checks.whole(budget, "budget", 0, limits.BUDGET_TOKENS)
        )

    @call(READS)
    def quote(self, found: Iterable[Item], *, query: str | None = None) -> str:
        """Items as a recalled block, such as for a tool's result. `forget` finds it in a thread.

        Of a long item it gives the start or, with a `query`, the sentences that fit that best.
        """
        from wellkept.core.recall import context

        return context.quote(self._scoped, _items(found), query)

    @call(READS)
    def excerpts(self, found: Iterable[Item], query: str, *, size: int = 400) -> list[str]:
        """Each item's text, cut to about `size` characters: the sentences that fit `query` best."""
        from wellkept.core.recall import context

        size = checks.whole(size, "size", 1, limits.CONTENT_CHARS)
        return context.shortened(self._scoped, _items(found), checks.text(query, "query"), size)

    # Erasure

    @call(TAKES)
    def forget(
        self,
        id: int,
        *more: int,
        also: Iterable[int] = (),
        keep: Iterable[int] = (),
        dry_run: bool = False,
    ) -> Forgotten:
        """Erase items for good, with their history and all made from them, and report what went.

        Threads lose the sentences that told it, its recalled copies, and the tool calls that
        carried it. A sentence or entry that repeats it word for word goes too. What only resembles
        it is listed: give those ids as `also` to take them, a longer text only the sentences that
        tell it. Give the ids of `edits` as `keep` to leave those items as they are.

        It does so in this scope, and in the same person's among those that it is `including`.
        """
        return core.erasure.forget(self._scoped, (id, *more), also, keep, dry_run)

    @call(TAKES)
    def erase(self, *, dry_run: bool = False) -> Forgotten:
        """Erase the whole scope for good.

        If something was forgotten here before, its marks stay under the user's id to keep it out
        of imports. `Memory.erase` drops them, as does this if the user has only a general memory.

        Its lines leave the linked Markdown files, and the folders are unlinked. A file that is
        out of reach gives a warning, and keeps its lines.
        """
        return core.erasure.erase(self._scoped, dry_run)

    # Upkeep

    @call(READS, uses_model=True)
    def review(
        self,
        *,
        stale_after: timedelta = timedelta(days=30),
        limit: int | None = None,
        use_model: bool = True,
    ) -> "wellkept.Review":
        """Facts not referenced for `stale_after`, likely conflicts, and near-duplicates.

        With a model, it judges the pairs of related facts, and finds the facts that recent log
        entries and messages contradict. `limit` cuts each list. Settle the findings with
        `confirm`, `merge`, `replace` and `retire`.
        """
        return core.review.review(self._scoped, stale_after, limit, use_model)

    @call(STORES)
    def feedback(self, id: int, *, helpful: bool) -> Fact:
        """Move a fact's importance up or down by 0.1, within 0 and 1, and with it its rank."""
        return upkeep.feedback(self._scoped, id, helpful)

    @call(STORES)
    def confirm(self, *ids: int) -> list[Fact]:
        """Say that these facts still hold, which counts as a reference to each.

        They are also taken to hold together, so `review` does not pair them with each other again.
        """
        return upkeep.confirm(self._scoped, ids)

    @call(STORES)
    def merge(self, keep_id: int, other_id: int) -> Fact:
        """Make one fact of two that say the same. The other's wording goes into history.

        The one kept gains the other's tags, metadata and pin, the higher importance, and its
        key, section and source where it has none.
        """
        return upkeep.supersede(self._scoped, other_id, keep_id, versions.merged)

    @call(STORES)
    def replace(self, old_id: int, new_id: int, *, reason: str | None = None) -> Fact:
        """End one fact in favour of another that is already stored, and give the one that stays.

        As with `remember(..., replaces=)`, the key, section and pin carry over.
        """
        return upkeep.supersede(self._scoped, old_id, new_id, versions.inherited, reason)

    @call(TAKES)
    def prune(
        self,
        *,
        stale_after: timedelta | None = None,
        max_facts: int | None = None,
        dry_run: bool = False,
    ) -> list[Fact]:
        """Retire facts by a policy, and give them. A pinned fact is never retired.

        First go those not referenced for `stale_after`. Then, while more than `max_facts` remain,
        go the least important, and among equals the one referenced longest ago.
        """
        return upkeep.prune(self._scoped, stale_after, max_facts, dry_run)

    # Files

    @local_only(NO_FOLDERS)
    def sync(self, folder: "core.sync.FolderPath", *, dry_run: bool = False) -> "wellkept.Synced":
        """Bring a folder's `MEMORY.md` and daily logs into step with this scope, both ways.

        The folder stays linked, so that what is forgotten leaves its files too.
        """
        workspace = core.sync.open_folder(self._scoped, folder)
        return workspace.sync(dry_run=checks.flag(dry_run, "dry_run"))

    @local_only(NO_FOLDERS)
    def watch(self, folder: "core.sync.FolderPath") -> Iterator["wellkept.Synced"]:
        """Sync now, and again whenever either side has changed, for as long as you iterate.

        After the first sync, trouble that may pass is reported in `skipped` instead of raised.
        """
        yield from core.sync.open_folder(self._scoped, folder).watch()

    @local_only(NO_FOLDERS)
    def unlink(self, folder: "core.sync.FolderPath") -> None:
        """Stop keeping a folder in step. Its files stay as they are, whatever is forgotten."""
        core.sync.unlink(self._scoped, folder)

    @adapted
    def records(self) -> Iterator[dict[str, Any]]:
        """The records that `export` writes, read a page at a time from one snapshot."""
        from wellkept.core.transfer import exporting

        return exporting.records(self._scoped.engine, [self.scope])

    @adapted
    def export(self, file: "core.transfer.File") -> int:
        """Write all that this scope holds as JSON Lines, and give the number of items."""
        return core.transfer.export(self._scoped.engine, self.records(), file)

    @local_only("it applies your key to `export` by itself.")
    def export_for(self, key: ApiKey, file: "core.transfer.File") -> int:
        """Like `export`, for a key's holder. It says nothing of scopes that they may not read."""
        from wellkept.core.transfer.relinking import within_reach

        records = within_reach(self._scoped, key, self.records())
        return core.transfer.export(self._scoped.engine, records, file)

    @adapted
    def import_(
        self,
        file: "core.transfer.File",
        *,
        thread: str | None = None,
        allow_secrets: bool = False,
        progress: Progress | None = None,
        ttl: timedelta | None = None,
        defer: bool = False,
        include_forgotten: bool = False,
        keep_ids: bool = True,
    ) -> "wellkept.Imported":
        """Take chat history, notes, an export or another tool's file into this scope.

        `file` may be a zip or a folder. What is already here is not added again, nor what was
        forgotten, and secrets are skipped and reported. A transcript that names no thread goes into
        `thread`, or one named after the file. `ttl` is for the threads of chat apps and coding
        agents. With `defer`, it returns once all is found by keyword: see `embed_pending`.
        An export keeps its ids where they are free. For a stranger's file, which could use up the
        store's ids that way, pass `keep_ids=False`.
        """
        options = core.transfer.Options(
            asdict(self.scope),
            thread=thread,
            allow_secrets=allow_secrets,
            include_forgotten=include_forgotten,
            ttl=checks.ttl(ttl),
            keep_ids=keep_ids,
            defer=defer,
            progress=progress,
        )
        return core.transfer.import_(self._scoped.engine, file, options)

    @adapted
    @call(SETTLES)
    def embed_pending(self, progress: Progress | None = None, *, limit: int | None = None) -> int:
        """Embed up to `limit` items that are found by keyword only, and give their number.

        The newest go first. If interrupted, a second call carries on.
        """
        return unembedded.embed(self._scoped.engine, [self.scope], progress, limit)

    @local_only("it cannot run your function.")
    def write_once(
        self,
        token: str,
        write: Callable[["User"], Sequence[Item]],
        *,
        request: bytes = b"",
        keep: timedelta | None = None,
        expect: Iterable[str] | None = None,
    ) -> "wellkept.Receipt":
        """Call `write`, unless a write with this token has already been done in this scope.

        `write` makes one call, such as `log`, on the `User` it is given. The token is remembered
        for `keep`, or until the scope is erased. Using it for another `request` is a `Conflict`.

        `expect` holds the `fingerprint` of each fact that the caller has seen. Nothing is written
        if one has changed since (`OutOfDate`), or if another fact would change (`SideEffects`).
        """
        once = core.receipts.Once(self._scoped, token, request, keep, expect)
        if once.due():
            with once.writing() as scoped:
                once.record(write(User(scoped)))
        return once.receipt

    @local_only("it takes back a write_once.")
    def undo(self, token: str) -> list[Fact]:
        """Take back a `write_once` whose receipt is `undoable`, and give the facts restored.

        With `expect`, those are the writes that retire, restore, confirm, merge, replace or pin.
        """
        return core.receipts.take_back(self._scoped, token)


def _items(found: object) -> list[Item]:
    items = checks.several(found, "found")
    if not all(isinstance(each, Item) for each in items):
        raise InvalidInput("found must hold what wellkept gave out. Of a hit, give its `item`.")
    return items


def write_once(
    user: User,
    token: str,
    write: Callable[[User], Sequence[Item]],
    *,
    request: bytes = b"",
    keep: timedelta | None = None,
) -> "wellkept.Receipt":
    """The same as `user.write_once`."""
    return user.write_once(token, write, request=request, keep=keep)
