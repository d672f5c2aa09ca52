"""A small agent that remembers. `wellkept chat` puts it in a terminal."""

from wellkept.chat.agent import Agent, Event

__all__ = ["Agent", "Event"]
