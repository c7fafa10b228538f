"""Edits to configuration files that other programs own. Every byte that an edit is not about stays."""
