"""Parsing and writing of files. Nothing here touches a store."""
