"""Questions about the IR. An analysis reads a function and never changes it.

The names that this package offers to plugins are listed in `public.py`. The modules are internal.
"""

from typing import TYPE_CHECKING

from pyopt.analysis.lazy import export_lazily

if TYPE_CHECKING:
    from pyopt.analysis.public import *  # noqa: F403
else:
    __getattr__, __dir__ = export_lazily(__name__)
