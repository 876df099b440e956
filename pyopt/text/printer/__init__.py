"""Prints a module as `opt -S` lays it out. `module.py` is the way in."""
