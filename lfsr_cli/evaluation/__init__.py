"""Scoring by the published protocol."""
