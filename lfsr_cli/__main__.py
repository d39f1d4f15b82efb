"""`python -m lfsr_cli`, which is also how `torchrun -m` starts the trainer."""

from .cli.main import main

main()
