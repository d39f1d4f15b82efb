"""Pictures and animations made from a light field."""
