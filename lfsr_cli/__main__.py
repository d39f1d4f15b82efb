"""`python -m lfsr_cli`, which is also how `torchrun -m` starts the trainer."""

from lfsr_cli.cli.main import main

main()
