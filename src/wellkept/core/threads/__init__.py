"""Short-term memory: threads, their windows and summaries, and promotion to facts."""
