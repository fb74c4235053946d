"""The interpreter's machinery: its state, frames, the lattice of values, the heap and summaries.

Nothing here knows what any particular statement or expression does.
"""
