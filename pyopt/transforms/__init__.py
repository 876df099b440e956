"""Edits that passes share. Each leaves the IR valid."""
