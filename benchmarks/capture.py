"""What the hooks add to a turn of a coding agent, as ratios to a bare start of Python.

For each agent it starts the MCP server and times the hooks that `setup` registers, as the agent
runs them: until the process has ended and its pipes are closed. The project holds earlier
conversations, and each prompt recalls from them. Each worker is left to finish before the next
hook is timed.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import median
from time import perf_counter

from huggingface_hub.constants import HF_HUB_CACHE

import wellkept
import wellkept_hook
from wellkept import Memory
from wellkept.integrations.coding_agents import failures
from wellkept.integrations.coding_agents.descriptions import HOSTS, Host, Stage
from wellkept.projects import project_name

TARGETS = {"prompt hook": 4.5, "reply hook": 3}
PARTS = "invoices mail search uploads billing reports logins exports webhooks thumbnails".split()
THINGS = "queue cache schema timeout index retry token migration alert quota".split()
REPLY = "I moved the queue to NATS, and the tests pass. " * 40


def timed(command: list[str], event: dict) -> tuple[float, float]:
    """Milliseconds until the command has ended, and until the worker that it started has too."""
    ended, held = os.pipe()
    start = perf_counter()
    written = json.dumps(event).encode()
    subprocess.run(command, input=written, capture_output=True, check=True, pass_fds=[held])
    waited = perf_counter() - start
    os.close(held)
    os.read(ended, 1)  # returns once no process holds the other end
    os.close(ended)
    return 1000 * waited, 1000 * (perf_counter() - start)


def registered(host: Host) -> tuple[list[str], dict[Stage, list[str]]]:
    """Run `setup`, and return the server's command and that for each stage."""
    setup = [sys.executable, "-m", "wellkept", "setup", host.name, "--no-import"]
    subprocess.run(setup, check=True, capture_output=True)
    file = host.servers_file(host.folder())
    settings = (tomllib if file.suffix == ".toml" else json).loads(file.read_text())
    server = settings[host.servers_key]["wellkept"]
    events, commands = json.loads((host.folder() / host.hooks_file).read_text())["hooks"], {}
    for stage in (Stage.PROMPT, Stage.REPLY):
        [entry] = events[host.events[stage]]
        [hook] = entry.get("hooks", [entry])
        line = hook["command"]
        commands[stage] = [line, *hook["args"]] if "args" in hook else ["sh", "-c", line]
    return [server["command"], *server["args"]], commands


def fill(home: str) -> None:
    with Memory() as memory:
        project = memory.user("default", project_name(home))
        for part, thing in product(PARTS, THINGS):
            said = {"user": f"Fix the {thing} for {part}", "assistant": f"Its {thing} was stale."}
            turn = [{"role": role, "content": text} for role, text in said.items()]
            project.thread(f"earlier {part}").merge(turn)


def measure(host: Host, home: str, turns: int) -> dict[str, float]:
    serve, commands = registered(host)
    times = defaultdict(list)

    def send(stage: Stage, **fields: str) -> tuple[float, float]:
        common = {"hook_event_name": host.events[stage], host.conversation_field: "a", "cwd": home}
        return timed(commands[stage], common | fields)

    def turn(n: int, name: str) -> None:
        prompt = f"Why was the {THINGS[n % 10]} for {PARTS[n // 3 % 10]} changed in release {n}?"
        times[name].append(send(Stage.PROMPT, prompt=prompt)[0])
        waited, finished = send(Stage.REPLY, **{host.reply_field: f"{n}. {REPLY}"})
        times["reply hook"].append(waited)
        times["reply's worker"].append(finished)
        times["bare Python"].append(timed([sys.executable, "-c", "pass"], {})[0])

    serve = [word.replace("${workspaceFolder}", home) for word in serve]
    with subprocess.Popen(serve, stdin=subprocess.PIPE, cwd=home):
        turn(0, "as the server starts")
        for n in range(1, turns + 1):
            turn(n, "prompt hook")
    turn(turns + 1, "with no server")
    with Memory() as memory:
        thread = memory.user("default", project_name(home)).thread(f"{host.name}:a")
        if len(thread.messages()) != 2 * (turns + 2) or failures.checks():
            sys.exit(f"Not every turn was recalled for and captured. {failures.checks()}")
    return {name: median(each) for name, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=25)
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=list(HOSTS))
    parser.add_argument("--data", help="Not used: this benchmark needs no data set.")
    chosen, missed = parser.parse_args(), False
    compileall.compile_dir(Path(wellkept.__file__).parent, quiet=1)  # as an installer does
    compileall.compile_file(wellkept_hook.__file__, quiet=1)
    with tempfile.TemporaryDirectory() as home:
        for name in list(os.environ):
            if name.startswith(("WELLKEPT_", "CLAUDE_", "CODEX_", "GEMINI_", "CURSOR_", "XDG_")):
                del os.environ[name]
        os.environ.update(HOME=home, HF_HUB_CACHE=HF_HUB_CACHE)
        fill(home)
        for host in map(HOSTS.__getitem__, chosen.hosts):
            print(host.title)
            figures = measure(host, home, chosen.turns)
            for name, milliseconds in figures.items():
                ratio, verdict = milliseconds / figures["bare Python"], ""
                if target := TARGETS.get(name):
                    missed |= ratio > target
                    verdict = f"   at most {target} {'MISSED' if ratio > target else 'met'}"
                print(f"  {name:22}{milliseconds:8.1f} ms{ratio:8.2f}{verdict}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
