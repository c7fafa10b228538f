"""Shared Markdown logs that many agents and people can write without fighting."""
