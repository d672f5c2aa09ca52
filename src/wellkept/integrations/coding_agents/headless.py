"""Whether a script started the agent. Codex and Gemini CLI tell a hook nothing about that."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath

from wellkept.integrations.coding_agents.descriptions import Host

ANCESTORS = 4  # a shell, and a launcher or two, may stand between the agent and its hook


def is_headless(host: Host, parent: int) -> bool:
    """Read the agent's command line. `parent` is the process that started the hook."""
    if not host.headless_arguments or sys.platform == "win32":
        return False
    for words in islice(_ancestors(parent), ANCESTORS):
        programs = [word for word in words if not word.startswith("-")][:2]  # such as node, gemini
        if any(PurePath(each).stem == host.name for each in programs):
            return any(word.partition("=")[0] in host.headless_arguments for word in words)
    return False


def _ancestors(process: int) -> Iterator[list[str]]:
    """Yield the command line of a process, then of its parent, and so on."""
    with suppress(OSError, ValueError, subprocess.CalledProcessError):
        while process:
            if sys.platform == "linux":
                words = os.fsdecode(Path(f"/proc/{process}/cmdline").read_bytes()).split("\0")
                parent = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1]
            else:
                command = ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(process)]
                parent, *words = subprocess.check_output(command, text=True).split()
            yield words
            process = int(parent)
