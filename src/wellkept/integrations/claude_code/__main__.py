"""The hook that version 0.1 registered with Claude Code. It recalls, and captures nothing."""

import sys

from wellkept_hook import main

main(["recall", "--host=claude-code", *sys.argv[1:]])
