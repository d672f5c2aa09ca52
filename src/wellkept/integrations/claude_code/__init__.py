"""Claude Code. Its hooks and settings are in `hosts`, with those of the other coding agents."""

import os

from wellkept import projects

__all__ = ["project_name"]


def project_name(folder: str | os.PathLike[str]) -> str:
    """The project of the folder that Claude Code was started in, or else of this folder."""
    return projects.project_name(os.environ.get("CLAUDE_PROJECT_DIR") or folder)
