"""Drives a run of the linter: jobs and their processes, the cache, merging, and fix planning.

What decides which modules are analysed, and turns their events into a report, belongs here.
"""
