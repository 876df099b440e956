"""How a utility refuses: it asks its `why_not_...` function first, and changes nothing."""

from __future__ import annotations

from pyopt.diagnostics import IRError


def refuse(action: str, subject: object, reason: str | None) -> None:
    """Raise `IRError` if there is a reason. Only then is `subject` printed, which takes long."""
    if reason is not None:
        raise IRError(f"cannot {action} {subject!r}: {reason}")
