"""Edits that passes share. Each leaves the IR valid, or refuses before it changes anything.

The names that this package offers to plugins are listed in `public.py`. The modules are internal.
"""

from typing import TYPE_CHECKING

from pyopt.analysis.lazy import export_lazily

if TYPE_CHECKING:
    from pyopt.transforms.public import *  # noqa: F403
else:
    __getattr__, __dir__ = export_lazily(__name__)
