"""Show what Claude Code would be given when it starts in this folder. No settings are changed."""

import json
import subprocess
import sys
from pathlib import Path

from wellkept import Memory
from wellkept.projects import project_name

with Memory("example.db") as memory:
    memory.user("default").remember("Prefers short answers")
    memory.user("default", project_name(".")).remember("Run the tests with `make test`")

event = {"hook_event_name": "SessionStart", "session_id": "example", "cwd": str(Path.cwd())}
hook = [sys.executable, "-m", "wellkept_hook", "recall", "--host=claude-code", "--db=example.db"]
reply = subprocess.check_output([*hook, "--timeout", "60"], input=json.dumps(event), text=True)
print(json.loads(reply)["hookSpecificOutput"]["additionalContext"])
