"""Builds the code that both modes need, and forward mode's tangents."""
