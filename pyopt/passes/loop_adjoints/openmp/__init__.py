"""OpenMP: parallel regions stay parallel in both sweeps, with one tape for each thread.

`lowering` makes a region look like an ordinary call, which is all that the analyses see. `threads`
says what the reverse sweep must do about sharing and synchronization, and `forks` turns the calls
back into regions.
"""
