"""What the signals mean, for whoever shows them to a person."""

from wellkept.search import signals


def describe_signal(name: str) -> str:
    """One sentence about a key of `Hit.signals`."""
    return (getattr(signals, name).__doc__ or "").partition("\n")[0]
