"""Claude Code: the hooks that load memories, and the settings that register them."""
