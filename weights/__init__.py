"""The shipped weights, installed as `lfsr_cli.shipped`."""
