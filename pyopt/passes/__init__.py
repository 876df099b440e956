"""The built-in passes, one a file or folder."""
