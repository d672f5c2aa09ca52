"""The command that coding agents run as a hook, with an event on standard input.

    python -m wellkept_hook recall|capture OPTION...

It stands outside the package because the agent waits for it, and importing the package takes many
times as long as starting Python. So it only passes the event on: to an MCP server that is running,
or else a new process, for an answer; and to a detached worker, to be stored.
"""

# `pathlib` takes as long to import as Python takes to start.
# ruff: noqa: PTH103, PTH104, PTH109, PTH111, PTH116, PTH123, PTH208
import marshal
import os
import sys
import time

# -m adds half to the time that Python takes to start, but needs no quotes in Windows's shells.
_RUN = ("-m", "wellkept_hook") if os.name == "nt" else ("-c", "import wellkept_hook as h; h.main()")
COMMAND = [sys.executable, "-P", *_RUN]
"""Hooks start in the project's folder, and -P keeps its modules from shadowing ours."""

TIMEOUT_SECONDS = 5.0  # before recall is given up
GREETING_SECONDS = 1.0  # a server that takes longer is suspended, along with its agent
RECALL_FAILURE = "recall-failure.txt"
NO_MEMORIES = "wellkept loaded no memories."

Reply = tuple[str, str]  # for standard output and standard error


def folder(name: str = "") -> str:
    """A folder of the hooks, in the cache folder. `platformdirs` would double our time."""
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual)
    os.makedirs(path := f"{cache}/wellkept/hooks/{name}", 0o700, exist_ok=True)
    return path


def is_private(path: str) -> bool:
    """Whether only this user can open a folder."""
    status = os.stat(path)
    return sys.platform != "win32" and status.st_uid == os.getuid() and not status.st_mode & 0o077


def join_queue(at: int) -> int | None:
    """Take a place among the events to be stored, and return the file that holds its lock."""
    queue = folder("queue")
    if sys.platform == "win32":
        os.close(os.open(f"{queue}/{at}", os.O_CREAT))
        return None
    import fcntl

    # It gets its name only once it is locked, or it would look like a dead worker's.
    place = os.open(f"{queue}/new-{at}", os.O_CREAT | os.O_WRONLY, 0o600)
    fcntl.flock(place, fcntl.LOCK_EX)
    os.rename(f"{queue}/new-{at}", f"{queue}/{at}")
    os.set_inheritable(place, True)
    return place


def start_worker(options: list[str], event: bytes, at: int) -> None:
    """Have an event stored by a process that outlives the agent and holds none of its pipes.

    It begins when this process ends or is killed. The event goes through a pipe, since `forget`
    could not reach a file. `at` is in nanoseconds.
    """
    command = [*COMMAND, "worker", f"--at={at}", *options]
    join_queue(at)  # now, so that a worker that is killed as it starts is missed too
    if sys.platform == "win32":
        from subprocess import CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, DEVNULL, Popen

        reading, writing = os.pipe()
        flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW
        Popen(command, stdin=reading, stdout=DEVNULL, stderr=DEVNULL, creationflags=flags)
        os.close(reading)
        with open(writing, "wb", closefd=False) as pipe:  # the worker reads until it is closed
            pipe.write(event)
        return
    ended, alive = os.pipe()
    if waiter := os.fork():  # a copy waits, so that a second Python's start does not slow recall
        os.setpgid(waiter, waiter)
        return
    try:
        os.close(alive)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os.read(ended, 1)
        reading, writing = os.pipe()
        os.dup2(reading, 0)
        os.posix_spawn(sys.executable, command, os.environ)
        for unused in (0, reading):  # or a worker that has died would leave this one writing
            os.close(unused)
        with open(writing, "wb") as pipe:
            pipe.write(event)
    finally:
        os._exit(0)


def recall(options: list[str], event: bytes, at: int) -> Reply:
    """Have another process answer, so that the deadline holds whatever that one is stuck in."""
    deadline = at / 1e9 + _timeout(options)
    call = {"arguments": options, "event": event, "at": at, "deadline": deadline}
    call |= {"variables": dict(os.environ), "cwd": os.getcwd(), "parent": os.getppid()}
    request = marshal.dumps(call | {"python": sys.executable})
    try:
        return _ask_servers(request, deadline) or _ask_new_process(request, deadline)
    except TimeoutError:
        import json

        warning = f"{NO_MEMORIES} It took too long."
        with open(folder() + RECALL_FAILURE, "w", encoding="utf-8") as note:
            note.write("It took too long.")
        is_start = json.loads(event)["hook_event_name"].lower() == "sessionstart"
        return json.dumps({"systemMessage": warning}) if is_start else "", warning


def _timeout(options: list[str]) -> float:
    words = [part for word in options for part in word.split("=", 1)]
    given = [words[n + 1] for n, word in enumerate(words) if word == "--timeout"]
    return float(given[-1]) if given else TIMEOUT_SECONDS


def _left(deadline: float) -> float:
    if (seconds := deadline - time.time()) <= 0:
        raise TimeoutError
    return seconds


def _ask_servers(request: bytes, deadline: float) -> Reply | None:
    """Ask each server that greets us, until one answers. One for another store or user does not."""
    if not is_private(servers := folder("servers")):
        return None
    import _socket  # `socket` takes as long to import as Python takes to start
    from select import select

    waiting, cwd = [], os.getcwd()
    os.chdir(servers)  # a socket's full path may have only about 100 bytes
    for name in sorted(filter(str.isdecimal, os.listdir()), reverse=True):
        connection = _socket.socket(_socket.AF_UNIX)
        connection.setblocking(False)
        if not connection.connect_ex(name):
            waiting.append(connection)
    os.chdir(cwd)
    while waiting and (ready := select(waiting, [], [], min(GREETING_SECONDS, _left(deadline)))[0]):
        waiting.remove(server := ready[0])
        try:
            server.settimeout(_left(deadline))
            server.recv(1)
            server.sendall(request)
            server.shutdown(_socket.SHUT_WR)
            received = b""
            while part := server.recv(65536):
                received += part
            reply: Reply = marshal.loads(received)
        except (ConnectionError, EOFError):
            continue
        return reply
    return None


def _ask_new_process(request: bytes, deadline: float) -> Reply:
    from subprocess import PIPE, TimeoutExpired, run

    try:
        done = run([*COMMAND, "answer"], input=request, stdout=PIPE, timeout=_left(deadline))
    except TimeoutExpired:
        raise TimeoutError from None
    reply: Reply = marshal.loads(done.stdout) if done.stdout else ("", "")
    return reply


def main() -> None:
    """Exit with 0 whatever happens, because 2 would block the person's prompt."""
    try:
        action, *options = sys.argv[1:]
        at, given = time.time_ns(), sys.stdin.buffer.read()
        os.environ["HF_HUB_OFFLINE"] = "1"  # `setup` downloads the model; a hook never does
        if action == "capture":
            start_worker(options, given, at)
        elif action == "worker":
            from wellkept.integrations.coding_agents.capture import capture

            capture(options, given)
        elif action == "answer":
            from wellkept.integrations.coding_agents.hook import HookCall, answer

            sys.stdout.buffer.write(marshal.dumps(answer(HookCall(**marshal.loads(given)))))
        else:
            if b'"prompt"' in given and any(word.startswith("--capture") for word in options):
                start_worker(options, given, at)  # first, so that no failure of recall loses it
            output, warning = recall(options, given, at)
            sys.stdout.write(output)
            sys.stderr.write(warning and f"{warning}\n")
        sys.stdout.flush()
    except Exception as error:
        print(f"The wellkept hook failed: {error!r}", file=sys.stderr)
    finally:
        os._exit(0)  # unlike sys.exit, this does not wait for a thread that is stuck


if __name__ == "__main__":
    main()
