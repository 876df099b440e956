"""Makes private copies of the code to differentiate, and simplifies them."""
