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
            With "auto", a bound on the expected share of noise among the kept columns.""",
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
            Columns to take as labels, as typed, even if they hold or spell numbers.""",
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
        sample_weight, frequency : array-like of shape (n_samples,), default=None
            How much each row matters, and how many identical rows it stands for.""",
    "weights": """
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row matters. Their scale makes no difference, and they add no evidence.
        frequency : array-like of shape (n_samples,), default=None
            How many identical rows each row stands for.""",
    "model_weights": """
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row matters.
        frequency : array-like of shape (n_samples,), default=None
            How many identical rows each row stands for. An estimator and its scorer get the
            product of the two as their ``sample_weight``.""",
    "params": """
        **params : dict
            Anything else goes to the estimator's ``fit``, or where metadata routing sends it.""",
    "groups": """
        groups : array-like of shape (n_samples,), str or int, default=None
            Which rows belong together, as the visits of one patient do; or the name or position of
            the column that says so, which is then no candidate.""",
    "problem": """
        n_samples : int, default=1000
        n_irrelevant, n_redundant : int
            The numbers of random columns and of copies of relevant ones.
        random_state : int, RandomState instance or None, default=None""",
    "evaluation": """
        estimator : estimator
            A classifier, regressor or pipeline. It gets the kept columns as they are, so it must
            encode and impute what it needs to.
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        cv : int, splitter or iterable of splits, default=5
        groups : array-like of shape (n_samples,), str or int, default=None
            Each row's group, or the column that holds it. No group is on both sides of a split,
            and the selector is given the groups too.
        scoring : str or callable, default=None
            As in scikit-learn. By default it is the estimator's own score, but the area under the
            ROC curve in place of accuracy where one class has over 75% of the rows.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row matters, to the selector, the estimator and the score.
        n_jobs : int, default=None
            Folds to run at once, by joblib.""",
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
    "estimator_measure": """
        estimator : estimator, default=None
            Any scikit-learn estimator or pipeline. A subset is worth its cross-validated score.
        measure : str, default=None
            In place of an estimator: "cfs" (used if neither is given), "consistency",
            "information", "mahalanobis" or "bhattacharyya".""",
    "search_size": """
        n_features_to_select : int, float or "auto", default="auto"
            A count or a fraction of the columns or groups. "auto" is the smallest subset within one
            standard error of an estimator's best score, or as good as all columns on a measure.
        min_features_to_select : int, default=0
            The least that "auto" keeps. A search never keeps fewer than one column.
        tol : float, default=None
            With "auto", the gain that a forward or backward step must bring, as in scikit-learn.
            For other searches and monotone measures, how far the score may be below the best.""",
    "scoring_cv": """
        scoring : str or callable, default=None
            A scikit-learn scorer. By default it is the estimator's own ``score``, but the area
            under the ROC curve in place of accuracy where one class has over 75% of the rows.
        cv : int, splitter or iterable, default=5
            The folds, made once. A count is stratified for classes, and keeps ``groups`` whole.""",
    "feature_groups": """
        feature_groups : list of lists, or dict of lists, default=None
            Names or positions of columns that stay or go together and count as one.""",
    "search_limits": """
        costs : array-like of shape (n_features,) or dict, default=None
            What each column costs. Columns that a dict leaves out are free.
        budget : float, default=None
            The most that a subset may cost. A dearer one is never scored.
        max_evaluations : int, default=None
            The most subsets to score.
        max_time : float, default=None
            Seconds after which the best subset so far is the answer.
        race : bool, default=False
            Drop a candidate once its first folds show that it cannot plausibly win.
        checkpoint : str or path, default=None
            A file that scores are appended to, from which the same job resumes.""",
    "engine": """
        engine : {"auto", "native", "sklearn"}, default="auto"
            "auto" runs native code where that reproduces the estimator, and else the estimator.""",
    "measure_bins": """
        binning : {"auto", "quantile", "uniform", "mdl"}, default="auto"
            How a measure bins numbers; "auto" is "mdl" for "cfs", and else "quantile".""",
    "importance_getter": """
        importance_getter : str or callable, default="auto"
            "auto" reads ``coef_`` or ``feature_importances_``, of a pipeline's last step too.
            "permutation" measures the loss in score when a column is shuffled, for any estimator.
            Another string is the path to an attribute, and a callable gets the fitted model.""",
    "search_attributes": """
        search_score_ : float
            The score of the kept subset. It is optimistic, because the subset was chosen for it;
            judge a selection on rows that the search has not seen.
        n_evaluations_ : int
            The number of distinct subsets that were scored.""",
    "engine_": """
        scoring_ : str, callable or None
            What scored the estimator; None is a ``score`` method of its own.
        engine_ : {"native", "sklearn"}
            Which engine ran.""",
    "search_random_state": """
        random_state : int, RandomState instance or None, default=None
            Fixes the random choices. If None, the selector's ``random_state`` does.""",
    "n_samples": """
        n_samples : int, default=None
            Work from a random sample of this many rows. Time grows with the square of the rows
            without it.
        random_state : int, RandomState instance or None, default=None
            Fixes the sample and any shuffles. None is a fixed seed too.""",
    "relief_attributes": """
        scores_ : ndarray of shape (n_features_in_,)
            Each column's weight, from -1 to 1; about 0 for noise.
        pvalues_ : ndarray of shape (n_features_in_,)
            Each column's p-value against chance. Present only with "auto".""",
    "assumed": """
        dependence_ : {"independent", "groups", "runs", "series"}
            What the rows were taken to be. Absent, like the next two, where nothing was tested.
        effective_rows_ : float
            How many independent, equally weighted rows they are worth to a typical column.
        assumed_ : str
            The same in a sentence, which the report repeats.""",
    "half": """
        n_features_to_select : int, float or "auto", default="auto"
            How many columns to keep: a count, a fraction of all columns, or "auto" for half.""",
    "attributes": """
        selected_ : ndarray of shape (n_selected,)
            Positions of the kept columns, in pick order where the method has one.
        support_ : ndarray of shape (n_features_in_,)
            True for each kept column.
        path_ : list of dict
            A record for each step: the columns ``added`` and ``removed``, the ``size`` after it,
            and its ``score``.
        stop_reason_ : str
            Why the method stopped: "size", "finished", or the limit that cut it short:
            "max_evaluations", "max_time", "max_picks" or "max_pairs".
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
