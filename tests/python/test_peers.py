"""Against statsmodels, glmnet, glum and adelie, whose answers make_peer_answers.py stores."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from peer_cases import CASES, FOLDS, LAMBDAS, draw
from sklearn.model_selection import PredefinedSplit

import glmsweep

ANSWERS = json.loads(Path(__file__).with_name("peer_answers.json").read_text())


@pytest.mark.parametrize("case", [f"{peer} {name}" for peer in CASES for name in CASES[peer]])
def test_the_path_and_its_scores_are_the_peers(device, case):
    peer, name = case.split()
    options, answer = CASES[peer][name], ANSWERS[case]
    family = options["family"]
    x, y, weights, offset, strata = draw(family)
    result = glmsweep.sweep(
        x,
        y,
        **options,
        sample_weight=None if (peer, family) == ("statsmodels", "cox") else weights,
        offset=None if family == "multinomial" else offset,
        strata=strata if family == "cox" else None,
        lambdas=[0] if peer == "statsmodels" else LAMBDAS,
        standardize=peer == "glmnet",
        cv=PredefinedSplit(FOLDS) if "cv_deviance" in answer else 0,
        tol=1e-10,
        keep="path",
        device=device,
    )
    assert_allclose(result.path.reshape(len(answer["path"]), -1), answer["path"], atol=1e-6)
    # A log-loss is half the deviance.
    factor = 2 if family in ("binomial", "multinomial") else 1
    if "deviance" in answer:
        assert_allclose(factor * result.cv_table["train_mean"], answer["deviance"], rtol=1e-9)
    if "cv_deviance" in answer:
        assert_allclose(factor * result.cv_table["cv_mean"], answer["cv_deviance"], rtol=1e-6)
    assert np.all(result.cv_table["converged"])
