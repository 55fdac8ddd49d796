"""Searches whose checkpoints, as the first release wrote them, are in ``stored/``."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import fewer

ROWS = np.arange(120)
X = pd.DataFrame({f"x{k}": ROWS * (3 + 2 * k) % (11, 13, 17, 19)[k] / 4 for k in range(4)})
IS_RARE = X.x1 + X.x2 > 5.5
JOBS = {
    "native": (fewer.SFS(Ridge()), X.to_numpy(), (X.x1 + X.x3).to_numpy()),
    "rare_class": (fewer.SFS(GaussianNB()), X.to_numpy(), IS_RARE.to_numpy()),
    "text": (
        fewer.SFS(measure="consistency"),
        np.c_[X.to_numpy(object), np.where(ROWS % 3, "yes", "no")],
        np.where(IS_RARE, "a", "b"),
    ),
}


def run(name, checkpoint):
    selector, table, y = JOBS[name]
    selector.set_params(n_features_to_select=2, checkpoint=checkpoint).fit(table, y)
