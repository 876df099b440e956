"""`-report`: one self-contained page that shows what each pass did to each function.

`recorder.py` watches the run and `history.py` holds the versions of a function. The page gets them
as JSON, and `page.js` draws only the function that is being looked at.
"""
