import numpy as np
from support import scene

from lfsr_cli import LightField
from lfsr_cli.geometry.orientation import find_orientation
from lfsr_cli.imaging import resize
from lfsr_cli.lightfield import quantize
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.samples import PEAK, Sampler

LUMA = quantize(LightField(scene(size=(96, 96))).luma(), PEAK)


def sampler(**settings):
    plain = {"batch": 2, "patch": 24, "synthetic": 0, "degraded": 0, "varied": 0, "other_grids": 0}
    return Sampler([LUMA], [], Recipe(**plain | settings), 2, seed=1, any_grid=True)


def test_augmented_patches_keep_the_standard_orientation():
    patches = [truth for step in range(10) for truth in sampler(varied=0.5).batch(step)[1]]
    assert {find_orientation(patch[..., None]) for patch in patches} == {"standard"}


def test_a_clean_input_is_the_protocols_shrinking_of_its_truth():
    small, truth, _ = sampler().batch(0)
    inner = np.s_[..., 2:-2, 2:-2]
    np.testing.assert_allclose(small[inner], resize.shrink(truth, 2)[inner], atol=1e-6)


def test_a_batch_depends_on_the_step_and_the_process_alone():
    used, fresh = (sampler(patch=8, synthetic=0.5, degraded=0.5, other_grids=0.5) for _ in range(2))
    grids = {used.batch(step)[0].shape[1:3] for step in range(6)}
    assert len(grids) > 1
    np.testing.assert_array_equal(used.batch(6)[0], fresh.batch(6)[0])
    assert not np.array_equal(used.batch(6)[0], used.batch(6, rank=1)[0])


def test_a_scene_with_few_views_is_trained_on():
    recipe = Recipe(synthetic=0, other_grids=0, varied=0, degraded=0)
    flat = np.full((3, 3, 64, 64), PEAK // 3, np.uint16)
    truth = Sampler([flat], [], recipe, 2, seed=0, any_grid=True).batch(0)[1]
    assert truth.shape[1:3] == (3, 3)
    np.testing.assert_allclose(truth, 1 / 3, atol=1e-4)


def test_patches_come_mostly_from_where_a_scenes_detail_is():
    luma = np.full((5, 5, 32, 256), PEAK // 2, np.uint16)
    luma[..., :64] = LUMA[:, :, :32, :64]

    def share_with_detail(candidates):
        recipe = Recipe(batch=64, patch=4, candidates=candidates, synthetic=0, degraded=0, varied=0)
        truths = Sampler([luma], [], recipe, 2, seed=0, any_grid=False).batch(0).truth
        return np.mean([np.ptp(truth) > 0 for truth in truths])

    assert share_with_detail(candidates=1) < 0.4
    assert share_with_detail(candidates=8) > 0.75


def test_a_plain_scene_is_drawn_as_often_as_a_detailed_one():
    plain = np.full_like(LUMA, PEAK // 2)
    recipe = Recipe(batch=100, patch=4, candidates=8, synthetic=0, degraded=0, varied=0)
    truths = Sampler([LUMA, plain], [], recipe, 2, seed=0, any_grid=False).batch(0).truth
    assert 35 < sum(np.ptp(truth) == 0 for truth in truths) < 65
