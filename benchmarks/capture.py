"""What capture adds to a turn of a coding agent, as a ratio to a bare start of Python.

It times the hooks that `setup` registers, as the agent runs them: until the process has ended and
its pipes are closed. Capture adds the hook on the reply, and whatever the hook on the prompt takes
beyond recall alone. Each worker is left to finish before the next hook is timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import perf_counter

from huggingface_hub.constants import HF_HUB_CACHE

from wellkept import Memory
from wellkept.integrations.coding_agents.state import failure_file
from wellkept.projects import project_name

TARGET = 3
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


def registered(*options: str) -> dict[str, list[str]]:
    """Run `setup`, and return the command for each event."""
    setup = [sys.executable, "-m", "wellkept", "setup", "claude-code", "--no-import", *options]
    subprocess.run(setup, check=True, capture_output=True)
    events = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    hooks = {event: groups[0]["hooks"][0] for event, groups in events.items()}
    return {event: [hook["command"], *hook["args"]] for event, hook in hooks.items()}


def measure(home: str, turns: int) -> dict[str, float]:
    recall_only, capturing = registered("--no-capture"), registered()
    times = defaultdict(list)
    for n in range(turns):
        common = {"session_id": "benchmark", "cwd": home}
        prompt = common | {"hook_event_name": "UserPromptSubmit", "prompt": f"Move queue {n}"}
        reply = common | {"hook_event_name": "Stop", "last_assistant_message": f"{n}. {REPLY}"}
        both = [("recall alone", recall_only), ("prompt hook", capturing)]
        for name, commands in both if n % 2 else reversed(both):
            times[name].append(timed(commands["UserPromptSubmit"], prompt)[0])
        waited, finished = timed(capturing["Stop"], reply)
        times["reply hook"].append(waited)
        times["reply's worker"].append(finished)
        times["bare Python"].append(timed([sys.executable, "-c", "pass"], {})[0])
        times["added to the prompt"].append(times["prompt hook"][-1] - times["recall alone"][-1])
    with Memory() as memory:
        if (stored := memory.user("default", project_name(home)).stats().messages) != 2 * turns:
            cause = failure_file().read_text() if failure_file().exists() else ""
            sys.exit(f"Only {stored} of {2 * turns} messages were captured. {cause}")
    return {name: median(each) for name, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=30)
    parser.add_argument("--data", help="Not used: this benchmark needs no data set.")
    turns = parser.parse_args().turns
    with tempfile.TemporaryDirectory() as home:
        for name in list(os.environ):
            if name.startswith(("WELLKEPT_", "CLAUDE_", "XDG_")):
                del os.environ[name]
        os.environ.update(HOME=home, HF_HUB_CACHE=HF_HUB_CACHE)
        figures = measure(home, turns)
    for name, milliseconds in figures.items():
        print(f"{name:24}{milliseconds:8.1f} ms")
    added = figures["reply hook"] + max(0, figures["added to the prompt"])
    ratio = added / figures["bare Python"]
    verdict = "met" if ratio <= TARGET else "MISSED"
    print(f"Capture / bare Python   {ratio:8.2f}   at most {TARGET} {verdict}")
    sys.exit(ratio > TARGET)


if __name__ == "__main__":
    main()
