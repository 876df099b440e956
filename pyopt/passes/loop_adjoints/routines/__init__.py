"""The run-time library of derivatives, built into the module on demand. It needs only libc."""
