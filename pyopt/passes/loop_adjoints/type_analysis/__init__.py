"""Infers whether untyped bytes hold floats, pointers or integers."""
