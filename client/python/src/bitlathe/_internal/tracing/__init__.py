"""Runs a function's Python, puts off its array work, and finds out whether the Python can be skipped."""
