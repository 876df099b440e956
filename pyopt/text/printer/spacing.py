"""Whether a file has LLVM's indentation and spacing, judged from its shapes all at once."""

from __future__ import annotations

from pyopt.text.source import Source

# What comes between the lines of an invoke or of a landingpad.
CONTINUED = "\n" + " " * 10

# LLVM's other line breaks and indentation, each with a plain equivalent.
_LAYOUT = (("\n    #", "\n  #"), (CONTINUED, " "), ("\n    i", " i"), ("\n  ]", " ]"))
# A comment has left a tab or spaces in its shape. The star is that of a typed pointer.
_ODD = (*"\t\n\r\f\v\0*", "  ", " ,", " )", "( ")


def is_spaced_as_usual(source: Source) -> bool:
    body = "\n".join(["", *source.body_shapes])
    for layout, plain in _LAYOUT:
        body = body.replace(layout, plain)
    if body.count("\n  ") != len(source.body_shapes) or body.count("=") != body.count(" = "):
        return False
    # On one line, space at either end of a shape shows as two spaces.
    text = " ; ".join(source.top_shapes) + body.replace("\n  ", " ; ") + " ;"
    return not any(odd in text for odd in _ODD) and text.count(",") == text.count(", ")
