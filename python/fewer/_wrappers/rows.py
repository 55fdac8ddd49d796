"""What a selector around a model knows of the rows."""

from dataclasses import dataclass
from typing import Any

from fewer import _checks
from fewer._base import Selection
from fewer._folds import Fold, make_folds
from fewer._input.table import Array
from fewer._null import Null


@dataclass
class Rows:
    null: Null
    #: Each row's group, if the user gave any.
    groups: Any
    #: Each row's weight times its frequency.
    weights: Array | None
    #: The columns that are no candidates because they name groups of rows.
    identifiers: list[int]

    def folds(self, cv: Any, X: Any, y: Any, *, classifier: bool) -> list[Fold]:
        """A count of folds also keeps whole the groups that an identifier names.

        Runs and series need no care, since such folds are not shuffled.
        """
        groups = self.groups
        is_count = cv is None or _checks.is_whole(cv)
        if groups is None and is_count and self.null.assumption.dependence == "groups":
            groups = self.null.blocks()
        return make_folds(cv, X, y, groups, classifier=classifier)

    def explain(self, selection: Selection) -> Selection:
        """Add what was assumed to a selection that was made with the identifiers excluded."""
        for column in self.identifiers:
            selection["reasons"][column] = "identifier"
        selection["assumption"] = self.null.assumption
        return selection
