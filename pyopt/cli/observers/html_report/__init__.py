"""`-report`: one self-contained page that shows what each pass did to each function.

`recorder.py` watches the run, `history.py` holds the versions of a function, and `graphs.py` lays
out their control-flow graphs. The page gets all that as JSON. `page.js` draws only the function
that is being looked at, and `graph.js` its graphs.
"""
