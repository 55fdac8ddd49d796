"""Text that many docstrings share. A line that holds only ``{name}`` becomes that text."""

import inspect
import re
import textwrap
from typing import TypeVar

T = TypeVar("T")

TEXT = {
    "n_features_to_select": """
        n_features_to_select : int, float or "auto", default="auto"
            How many columns to keep: a count, a fraction of all columns, or "auto" for as many
            as the evidence supports, which may be none.""",
    "min_features_to_select": """
        min_features_to_select : int, default=0
            The least that "auto" keeps. Use 1 in a pipeline, whose next step needs a column.""",
    "alpha": """
        alpha : float, default=0.05
            The false-discovery rate of the test against chance.""",
    "include_exclude": """
        include : list of str or int, default=None
            Names or positions of columns to keep regardless. They come first and count towards
            the size, and the rest is chosen around them.
        exclude : list of str or int, default=None
            Names or positions of columns never to keep.""",
    "task": """
        task : {"auto", "classification", "regression"}, default="auto"
            What ``y`` is. With "auto", text and up to 20 distinct whole numbers are classes.""",
    "categorical_features": """
        categorical_features : "from_dtype", list of str or int, or mask, default="from_dtype"
            Columns of numbers to treat as categories. Text and category dtypes always are.""",
    "n_bins": """
        n_bins : int or "auto", default="auto"
            Bins for each column of numbers; "auto" is ``n ** (1 / 3) / 1.4`` within 3 to 8.""",
    "binning": """
        binning : {"quantile", "uniform", "mdl"}, default="quantile"
            How numbers are cut into bins. "mdl" follows the classes, so it needs classes.""",
    "binning_mdl": """
        binning : {"auto", "quantile", "uniform", "mdl"}, default="auto"
            How numbers are cut into bins; "auto" is "mdl" for classes, and else "quantile".""",
    "info": """
        n_bins : int, default=None
            Cut numbers into this many quantile bins; a column with no more values keeps each.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts.""",
    "pvalues": """
        pvalues_ : ndarray of shape (n_features_in_,)
            Each column's p-value against chance. Absent if ``textbook=True`` made no test.""",
    "textbook": """
        textbook : bool, default=False
            Give the published algorithm to the digit: no correction for chance, and no guards
            against constants, identifiers and copies.""",
    "n_jobs_progress": """
        n_jobs : int, default=None
            Threads for native code, where None is all cores or ``OMP_NUM_THREADS``. Python
            estimators follow joblib. Results do not depend on it.
        progress : bool or "auto", default="auto"
            Show a progress bar; "auto" does so after 2 s on a terminal or in a notebook.""",
    "random_state": """
        random_state : int, RandomState instance or None, default=None
            Fixes the random choices.""",
    "attributes": """
        selected_ : ndarray of shape (n_selected,)
            Positions of the kept columns, in pick order where the method has one.
        support_ : ndarray of shape (n_features_in_,)
            True for each kept column.
        path_ : list of dict
            A record for each step: the columns ``added`` and ``removed``, the ``size`` after it,
            and its ``score``.
        stop_reason_ : str
            Why the method stopped: "size", "finished", "max_evaluations" or "max_time".
        task_ : {"classification", "regression"} or None
            What ``y`` was taken to be.
        n_features_in_ : int
            The number of columns seen in ``fit``.
        feature_names_in_ : ndarray of shape (n_features_in_,)
            Their names, if all are strings.""",
}


def documented(item: T) -> T:
    """Fill the shared text into the docstring of a class or function."""

    def fill(line: re.Match[str]) -> str:
        return textwrap.dedent(TEXT[line[1]]).strip()

    if item.__doc__:
        item.__doc__ = re.sub(r"^\{(\w+)\}$", fill, inspect.cleandoc(item.__doc__), flags=re.M)
    return item
