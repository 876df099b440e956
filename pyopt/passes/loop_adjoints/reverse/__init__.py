"""Reverse mode: the augmented forward sweep, the tape and the reverse sweep."""
