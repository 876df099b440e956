"""Enzyme's interface: reads the requests in a module, and replaces each by a call."""
