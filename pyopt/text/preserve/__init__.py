"""Prints a module by editing its source text, so that all untouched bytes stay as they were."""
