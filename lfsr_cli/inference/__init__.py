"""Running a network over a whole light field."""
