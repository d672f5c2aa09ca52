"""The public classes. Each method documents a call, and hands its work to the core."""
