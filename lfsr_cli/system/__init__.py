"""The machine: cores, memory, atomic files and scratch space."""
