"""Adapters for other agent frameworks. Each module needs its own extra, and is imported by name."""
