"""The command that Claude Code runs as a hook.

Exit code 2 would block the user's prompt, and waiting would hold it up. So this does not go through
the `wellkept` command, and whatever happens it exits with 0 by its deadline.
"""

import json
import os
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from wellkept.integrations.claude_code.hooks import START, Shown, recall_for


def run() -> None:
    parser = ArgumentParser(prog=f"python -m {__package__}")
    parser.add_argument("--db")
    for name in ("user", "project", "environment"):
        default = os.environ.get(f"WELLKEPT_{name.upper()}") or "default"  # as the server does
        parser.add_argument(f"--{name}", default=default)
    parser.add_argument("--timeout", type=float, default=5, help="seconds before giving up")
    options = parser.parse_args()
    event = json.loads(sys.stdin.buffer.read())
    name, shown = event["hook_event_name"], Shown(event["session_id"])
    if name == START and event.get("source") != "resume":
        shown.reset()
    os.environ["HF_HUB_OFFLINE"] = "1"  # a prompt must not wait for a download
    general = (options.user, options.project, options.environment)
    work = ThreadPoolExecutor().submit(recall_for, event, options.db, general, shown.ids())
    try:
        text, ids = work.result(options.timeout)
    except Exception as error:
        cause = "It took too long." if isinstance(error, TimeoutError) else error
        warning = f"wellkept loaded no memories. {cause}"
        print(warning, file=sys.stderr)
        if name == START:  # once is enough to be told
            _reply({"systemMessage": warning})
        return
    if text:
        _reply({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
        shown.add(ids)


def _reply(output: dict[str, Any]) -> None:
    print(json.dumps(output), flush=True)


if __name__ == "__main__":
    try:
        run()
    except Exception as error:
        print(f"The wellkept hook failed: {error!r}", file=sys.stderr)
    finally:
        os._exit(0)  # unlike sys.exit, this does not wait for a thread that is stuck
