"""Decides which values and memory carry derivatives, and what must be refused."""
