"""The command that coding agents run as a hook, with an event on standard input.

    python -m wellkept_hook recall|capture OPTION...

It stands outside the package because the agent waits for it, and importing the package takes many
times as long as starting Python. `capture` only passes the event on to a detached process.
"""

import os
import sys
import time

COMMAND = [sys.executable, "-P", "-m", "wellkept_hook"]
"""Hooks start in the project's folder, and -P keeps its modules from shadowing ours."""


def queue_folder() -> str:
    """Where workers queue, in the cache folder. Importing `platformdirs` would double our time."""
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    return f"{os.environ.get('XDG_CACHE_HOME') or os.path.expanduser(usual)}/wellkept/hooks/queue"  # noqa: PTH111


def join_queue(at: int) -> int | None:
    """Take a place among the events to be stored, and return the file that holds its lock."""
    os.makedirs(folder := queue_folder(), 0o700, exist_ok=True)  # noqa: PTH103
    if sys.platform == "win32":
        os.close(os.open(f"{folder}/{at}", os.O_CREAT))
        return None
    import fcntl

    # It gets its name only once it is locked, or it would look like a dead worker's.
    place = os.open(f"{folder}/new-{at}", os.O_CREAT | os.O_WRONLY, 0o600)
    fcntl.flock(place, fcntl.LOCK_EX)
    os.rename(f"{folder}/new-{at}", f"{folder}/{at}")  # noqa: PTH104
    os.set_inheritable(place, True)
    return place


def start_worker(options: list[str], event: bytes, at: int) -> None:
    """Have an event stored by a process that outlives the agent and holds none of its pipes.

    The event goes through a pipe, since `forget` could not reach a file. `at` is in nanoseconds.
    """
    command = [*COMMAND, "worker", f"--at={at}", *options]
    join_queue(at)  # now, so that a worker that is killed as it starts is missed too
    reading, writing = os.pipe()
    if sys.platform == "win32":
        from subprocess import CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, DEVNULL, Popen

        flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW
        Popen(command, stdin=reading, stdout=DEVNULL, stderr=DEVNULL, creationflags=flags)
    else:  # importing `subprocess` would take as long as all the rest
        discard = os.open(os.devnull, os.O_WRONLY)
        streams = [(os.POSIX_SPAWN_DUP2, fd, n) for n, fd in enumerate((reading, discard, discard))]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=streams, setpgroup=0)
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(event)


def main(arguments: list[str]) -> None:
    """Exit with 0 whatever happens, because 2 would block the person's prompt."""
    try:
        action, *options = arguments
        at, event = time.time_ns(), sys.stdin.buffer.read()
        os.environ["HF_HUB_OFFLINE"] = "1"  # `setup` downloads the model; a hook never does
        if action == "capture":
            start_worker(options, event, at)
        elif action == "worker":
            from wellkept.integrations.coding_agents.capture import capture

            capture(options, event)
        else:
            from wellkept.integrations.coding_agents.hook import answer

            if for_worker := answer(options, event, at):
                start_worker(for_worker, event, at)
    except Exception as error:
        print(f"The wellkept hook failed: {error!r}", file=sys.stderr)
    finally:
        os._exit(0)  # unlike sys.exit, this does not wait for a thread that is stuck


if __name__ == "__main__":
    main(sys.argv[1:])
