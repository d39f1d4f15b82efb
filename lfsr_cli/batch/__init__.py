"""Turning many inputs into many results."""
