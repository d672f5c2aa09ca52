"""Memory for coding agents, here called hosts: one implementation, and a description of each.

`settings` registers `wellkept_hook` with a host. That command passes an event to the MCP server's
`listener`, or else to a new process, where `hook` answers with what `recall` finds. A detached
process then runs `capture`, which takes the turn's work from the host's transcript.
"""
