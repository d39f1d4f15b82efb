"""Telling where each view is, from file names and from pixels."""
