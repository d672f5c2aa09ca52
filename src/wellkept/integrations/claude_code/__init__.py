"""Claude Code: the hooks that load memories, and the settings that register them."""

from wellkept.integrations.claude_code.hooks import project_name

__all__ = ["project_name"]
