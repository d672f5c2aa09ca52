"""Memory for coding agents, here called hosts: one implementation, and a description of each.

`settings` registers `wellkept_hook` with a host. At the start of a conversation and at each prompt
that runs `hook`, which answers with what `recall` finds. A detached process then runs `capture`,
which takes the turn's work from the host's transcript.
"""
