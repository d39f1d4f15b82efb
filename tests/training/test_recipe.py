import pytest

from lfsr_cli.training.recipe import Recipe


@pytest.mark.parametrize(("spent", "share"), [(0.1, 1), (0.8, 1), (0.9, 0.5), (1, 0)])
def test_a_held_rate_decays_only_at_the_end(spent, share):
    assert Recipe(rate=0.01, hold=0.8).rate_at(1000, spent) == pytest.approx(0.01 * share)


def test_a_rate_that_is_held_to_the_end_never_decays():
    assert Recipe(rate=0.01, hold=1).rate_at(1000, 1) == 0.01
