"""The digests of a project's last conversations, for an agent that takes the work up."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from wellkept import Digest, Message, Thread, User
from wellkept.formats.chats.work import WORK
from wellkept.formats.harness import ORIGIN, SCRIPT

CONVERSATIONS, MOST_CONVERSATIONS = 3, 5  # more are given while some of them changed no file
SEARCHED = 12  # conversations, for their fixes
THREADS_READ, MESSAGES_READ, PAGE = 1_000, 2_000, 50
NEWEST_SHARE, FIXES_SHARE = 0.45, 0.25  # of the room
FRAME_SIZE = 170  # of a block, with its title and headings
LEAST_SIZE = 100

LEFT_OFF = "Where the last conversations in this project left off, the newest first:"
FIXES = "Commands that worked in conversations before those:"
LABELS = {"open": "left to do", "files": "changed"}  # the rest speaks for itself


def text(project: User, own: str, room: int, measure: Callable[[str], int]) -> str:
    """Return a block for each conversation. The `own` one counts once it has an answer."""
    threads = _persons_threads(project)
    digests = [(thread, digest) for thread in threads if (digest := thread.digest(size=room))]
    digests = [(t, d) for t, d in digests if d.parts() and (t.id != own or _is_answered(d))]
    recent = digests[:CONVERSATIONS]
    lacking = CONVERSATIONS - sum(bool(digest.files) for _, digest in recent)
    worked = (each for each in digests[CONVERSATIONS:MOST_CONVERSATIONS] if each[1].files)
    recent += islice(worked, lacking)
    if not recent:
        return ""

    earlier = [digest for thread, digest in digests if (thread, digest) not in recent]
    fixes = _fixes(project, earlier, round(room * FIXES_SHARE), measure)
    blocks, left = [LEFT_OFF], room - measure(f"{LEFT_OFF}\n{fixes}")
    for n, (thread, digest) in enumerate(recent):
        share = max(left // (len(recent) - n), round(left * NEWEST_SHARE) if n == 0 else 0)
        if block := _block(project, thread, digest, share - 1, measure):
            blocks.append(block)
            left -= measure(block) + 1
    return "\n".join(filter(None, [*blocks, fixes]))


def notes(digest: Digest, parts: Iterable[str]) -> list[Message]:
    """Return some parts as messages for `User.quote`, one for each label of a message."""
    found: dict[tuple[int, str | None], Message] = {}
    for part in parts:
        label, between = LABELS.get(part), ", " if part == "files" else " "
        for each in digest.parts().get(part, ()):
            before = found.get((each.id, label))
            said = f"{before.text}{between}{each.text}" if before else each.text
            note = Message(each.id, digest.thread, each.role, said, said, label, each.at, {})
            found[each.id, label] = note
    return sorted(found.values(), key=lambda note: note.speaker is not None)


def _block(
    project: User, thread: Thread, whole: Digest, room: int, measure: Callable[[str], int]
) -> str:
    """Return as much of a digest as fits. A host's measure may count a character several times."""
    digest: Digest | None = whole
    size = room - FRAME_SIZE
    while digest and digest.parts():
        block = f"A conversation:\n{project.quote(notes(digest, digest.parts()))}"
        if measure(block) <= room:
            return block
        if size < LEAST_SIZE:
            break
        digest, size = thread.digest(size=size), size * 4 // 5
    return ""


def _fixes(
    project: User, digests: Sequence[Digest], room: int, measure: Callable[[str], int]
) -> str:
    found: dict[str, Message] = {}
    for digest in digests:
        for note in notes(digest, ["fixes"]):
            found.setdefault(note.text, note)
    block, chosen = "", list[Message]()
    for note in found.values():
        if measure(longer := f"{FIXES}\n{project.quote([*chosen, note])}") <= room:
            block, chosen = longer, [*chosen, note]
    return block


def _is_answered(digest: Digest) -> bool:
    return any(each.role != "user" for part in digest.parts().values() for each in part)


def _persons_threads(project: User) -> list[Thread]:
    """Return the last threads in which the person spoke, by when they last did."""
    spoken = ((thread, last) for thread in _threads(project) if (last := _last_prompt(thread)))
    found = sorted(islice(spoken, SEARCHED), key=lambda each: each[1].at, reverse=True)
    return [thread for thread, _ in found]


def _threads(project: User) -> Iterator[Thread]:
    cursor = None
    for _ in range(THREADS_READ // PAGE):
        page = project.threads(limit=PAGE, cursor=cursor)
        yield from page
        if len(page) < PAGE:
            return
        cursor = page[-1].cursor


def _last_prompt(thread: Thread) -> Message | None:
    before = None
    for _ in range(MESSAGES_READ // PAGE):
        page = thread.last(PAGE, before=before)
        for message in reversed(page):
            if message.role == "user" and not {ORIGIN, WORK} & message.metadata.keys():
                return message
        if len(page) < PAGE or any(m.metadata.get(ORIGIN) == SCRIPT for m in page):
            break
        before = page[0].id
    return None
