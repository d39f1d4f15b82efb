"""`lfsr`, with `dpt-lite`'s blocks trained on faster kernels. It takes the same arguments."""

from importlib import import_module

from lfsr_cli.cli.main import main
from lfsr_cli.cli.process import tune_process, tune_torch

tune_process()
tune_torch()
blocks = import_module("blocks")
blocks.EpipolarBlock.forward = blocks.forward
main()
