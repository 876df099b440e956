"""Turns parse trees into a module. `module.py` is the way in."""
