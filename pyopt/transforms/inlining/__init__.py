"""Inlining one call: whether it is legal, and the edit itself."""
