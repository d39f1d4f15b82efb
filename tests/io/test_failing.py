"""The inputs of `shared/failing`, each with the answer that comes with it."""

import runpy

import numpy as np
from support import SHARED, needs_shared

from lfsr_cli import LfsrError, read
from lfsr_cli.io.scenes import find_scenes


@needs_shared
def test_every_input_gives_its_answer(tmp_path):
    answers = runpy.run_path(SHARED / "failing/make.py")["make"](tmp_path)
    wrong = {}
    for name, answer in answers.items():
        try:
            fields = [read(scene) for scene in find_scenes(tmp_path / name)]
        except LfsrError as error:
            if not (answer["may_refuse"] and "--grid" in str(error)):
                wrong[name] = str(error)
            continue
        shapes = [list(field.views.shape[:4]) for field in fields]
        truth = tmp_path / f"truth/{name}.npy"
        if shapes != answer["fields"]:
            wrong[name] = shapes
        elif truth.exists() and (fields[0].views / fields[0].peak != np.load(truth) / 255).any():
            wrong[name] = "other pixels"
    assert answers and not wrong, str(wrong)
