"""One module for each command, named after it. Each has a Typer called `app`."""
