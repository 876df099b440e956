"""Shows diagnostics and diffs, or checks diagnostics against those that a test expects."""
