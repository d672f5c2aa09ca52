"""Text analysis, dates in queries, signals and the one ranker."""
