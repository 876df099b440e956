"""Checkpointing: a long loop keeps the tape of only one segment of its trips at a time."""
