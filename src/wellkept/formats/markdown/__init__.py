"""A folder of Markdown: `MEMORY.md`, the files that it links to, and a log file for each day."""
