"""The cases of test_peers.py: seeded data, and the options of a sweep on it."""

import numpy as np

ROWS = 90
LAMBDAS = [0.2, 0.05, 0.01]
FOLDS = np.arange(ROWS) % 3
GROUPS = [0, 0, 0, 1, 1, 2]


def draw(family):
    """X, y, weights, offsets and strata. NumPy promises never to change RandomState's stream."""
    random = np.random.RandomState(5)
    x = (random.normal(size=(ROWS, 6)) + 0.5 * random.normal(size=(ROWS, 1))) * [
        1,
        2,
        0.5,
        1,
        3,
        1,
    ] + 1
    weights, offset = random.randint(1, 4, ROWS).astype(float), random.uniform(-0.5, 0.5, ROWS)
    z = (x - 1) @ [0.5, -0.2, 0.3, 0, 0, -0.3] + offset
    costs = random.gamma(2, np.exp(z) / 2)
    y = {
        "gaussian": z + random.normal(size=ROWS),
        "binomial": (2 * z + random.logistic(size=ROWS) > 0) * 1.0,
        "multinomial": np.digitize(2 * z + random.logistic(size=ROWS), [-1, 1]) * 1.0,
        "poisson": random.poisson(np.exp(z)) * 1.0,
        "gamma": costs,
        "tweedie": costs * (random.random_sample(ROWS) < 0.6),
        "negative-binomial": random.poisson(2 * costs) * 1.0,
        "cox": np.c_[np.ceil(6 * random.exponential(np.exp(-z))), random.random_sample(ROWS) < 0.7],
    }[family]
    return x, y, weights, offset, np.arange(ROWS) // 50


BOX = {"lower": -0.1, "upper": 0.25}

# By the peer, and then by name. All have weights, but statsmodels' Cox takes none. All but softmax
# have offsets, and Cox has strata.
CASES = {
    "statsmodels": {
        "poisson": {"family": "poisson"},
        "gamma": {"family": "gamma"},
        "tweedie": {"family": "tweedie", "tweedie_power": 1.3},
        "negative-binomial": {"family": "negative-binomial", "theta": 2.0},
        "binomial": {"family": "binomial"},
        "efron": {"family": "cox", "ties": "efron"},
        "breslow": {"family": "cox", "ties": "breslow"},
    },
    "glmnet": {
        "poisson": {"family": "poisson", "l1_ratio": 0.5},
        "efron": {"family": "cox", "ties": "efron", "l1_ratio": 1},
        "breslow": {"family": "cox", "ties": "breslow", "l1_ratio": 0.5},
        "positive": {"family": "gaussian", "l1_ratio": 1, "lower": 0},
        "box": {"family": "binomial", "l1_ratio": 0.5, **BOX},
        "classes": {"family": "multinomial", "l1_ratio": 1, "group_classes": True},
    },
    "glum": {
        "gamma": {"family": "gamma", "l1_ratio": 0.5},
        "tweedie": {"family": "tweedie", "tweedie_power": 1.7, "l1_ratio": 1, **BOX},
        "negative-binomial": {"family": "negative-binomial", "theta": 2.0, "l1_ratio": 0},
    },
    "adelie": {
        "gaussian": {"family": "gaussian", "l1_ratio": 1, "feature_groups": GROUPS},
        "poisson": {"family": "poisson", "l1_ratio": 1, "feature_groups": GROUPS},
        "binomial": {"family": "binomial", "l1_ratio": 0.6, "feature_groups": GROUPS},
    },
}
