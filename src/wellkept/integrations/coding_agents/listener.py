"""Lets an MCP server answer hooks, since it has the store open and the model loaded already.

Each server has a socket in a folder that only this user can open. It greets a hook, reads its
call, and sends the reply. If the call is not for its store and scope it hangs up, and the hook
asks the next server or starts a process of its own.
"""

import logging
import marshal
import os
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread

from wellkept import Memory, WellkeptError
from wellkept.integrations.coding_agents.descriptions import HOSTS, STORE_VARIABLES
from wellkept.integrations.coding_agents.events import HookOptions, read_event
from wellkept.integrations.coding_agents.hook import HookCall, answer, open_memory
from wellkept_hook import folder, is_private

log = logging.getLogger("wellkept.hooks")


@contextmanager
def answering_hooks(options: HookOptions, start: Path) -> Iterator[None]:
    """Answer the hooks that have these options, in the background, for an agent in `start`."""
    with ExitStack() as opened:
        try:
            listening = opened.enter_context(_listening())
        except OSError as error:  # the tools still work, and so do the hooks
            log.warning("Hooks will be slower, because they cannot reach this server: %s", error)
        else:
            memory = opened.enter_context(open_memory(options.db, HOSTS[options.host]))
            Thread(target=_warm_up, args=(memory, options, start), daemon=True).start()
            Thread(target=_accept, args=(listening, memory, options), daemon=True).start()
        yield


@contextmanager
def _listening() -> Iterator[socket.socket]:
    if not is_private(servers := folder("servers")):
        raise PermissionError(f"{servers} cannot be used as a private folder for sockets.")
    name = str(time.time_ns())
    with socket.socket(socket.AF_UNIX) as listening:
        with chdir(servers):  # a socket's full path may have only about 100 bytes
            for other in Path().glob("[0-9]*"):
                _remove_if_dead(other)
            listening.bind(f"new-{name}")
            listening.listen()
            Path(f"new-{name}").rename(name)  # only now, or it would look like a dead server's
        try:
            yield listening
        finally:
            Path(servers, name).unlink(missing_ok=True)


def _remove_if_dead(path: Path) -> None:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()


def _warm_up(memory: Memory, options: HookOptions, start: Path) -> None:
    """Load the model and the project's index while the person types their first prompt."""
    with suppress(WellkeptError):  # the first hook meets it again, and reports it
        joined = options.scopes(memory, start).joined
        joined.recall("What was decided?", kinds=["fact", "message"], mark_used=False)


def _accept(listening: socket.socket, memory: Memory, options: HookOptions) -> None:
    own = _identity(options, os.environ, str(Path.cwd()), sys.executable)

    def serve(connection: socket.socket) -> None:
        # A hook greets every server, and hangs up on all but one.
        with (
            suppress(OSError, EOFError, ValueError),
            connection,
            connection.makefile("rb") as request,
        ):
            connection.sendall(b"+")
            call = HookCall(**marshal.loads(request.read()))
            is_ours = _identity(call.options, call.variables, call.cwd, call.python) == own
            if is_ours or not read_event(HOSTS[call.options.host], call.event):  # it needs no store
                connection.sendall(marshal.dumps(answer(call, memory)))

    with suppress(OSError):  # the socket is closed as the server ends
        while True:
            Thread(target=serve, args=(listening.accept()[0],), daemon=True).start()


def _identity(options: HookOptions, variables: Mapping[str, str], cwd: str, python: str) -> object:
    """Return all that decides which store and scope a process reads, and how."""
    db = options.db
    if db and "://" not in db:
        db = str(Path(cwd, Path(db).expanduser()))
    chosen = replace(options, db=db, capture=None)
    return chosen, [variables.get(name) or None for name in STORE_VARIABLES], python
