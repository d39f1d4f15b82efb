"""The networks and their weights files. Only `catalog` may be imported without torch."""
