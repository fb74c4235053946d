"""Draws conclusions from what runs showed: verdicts, the proof of fixes, and their findings."""
