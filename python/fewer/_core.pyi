from collections.abc import Callable, Sequence
from typing import TypeAlias, final

from fewer._base import Selection
from fewer._filter import Options
from fewer._folds import Fold
from fewer._input import Data
from fewer._input.table import Array
from fewer._job import Job
from fewer._plan import Elimination, Limits, Plan
from fewer._wrappers.fits import Fits
from fewer._wrappers.native import Native

__all__ = [
    "CRITERIA",
    "TEXT_FORMATS",
    "Resampling",
    "Shard",
    "TextEvidence",
    "__version__",
    "answer",
    "auto_select",
    "cfs",
    "discretize",
    "divergence",
    "eliminate",
    "eliminate_svm",
    "elimination_curve",
    "encode",
    "entropy_rank",
    "fcbf",
    "greedy",
    "hash_labels",
    "information",
    "laplacian_score",
    "merge",
    "multisurf",
    "near_copies",
    "pairwise",
    "principal_features",
    "rank",
    "read_labels",
    "read_texts",
    "relieff",
    "sample_divergence",
    "search_fits",
    "search_measure",
    "search_model",
    "simd_level",
    "svm_curves",
]

__version__: str
CRITERIA: list[str]
TEXT_FORMATS: list[str]

def simd_level() -> str: ...
def discretize(data: Data, strategy: str, n_bins: int | None, job: Job) -> list[Array]: ...
def encode(data: Data, cuts: Sequence[Array], job: Job) -> Array: ...
def information(
    data: Data, measure: str, columns: Sequence[Sequence[int]], n_bins: int | None, job: Job
) -> float: ...
def sample_divergence(data: Data, split: int, n_bins: int | None, job: Job) -> float: ...
def divergence(p: Sequence[float], q: Sequence[float]) -> float: ...
def pairwise(data: Data, measure: str, n_bins: int | None, job: Job) -> Array: ...
def greedy(data: Data, method: str, options: Options, job: Job) -> Selection: ...
def relieff(
    data: Data, k: int, sample: tuple[int | None, int], options: Options, job: Job
) -> Selection: ...
def multisurf(
    data: Data, sample: tuple[int | None, int], options: Options, job: Job
) -> Selection: ...
def laplacian_score(
    data: Data,
    k: int,
    classes: Array | None,
    sample: tuple[int | None, int],
    options: Options,
    job: Job,
) -> Selection: ...
def entropy_rank(
    data: Data, sample: tuple[int | None, int], options: Options, job: Job
) -> Selection: ...
def principal_features(data: Data, options: Options, job: Job) -> Selection: ...
def fcbf(data: Data, delta: float, options: Options, job: Job) -> Selection: ...
def rank(
    data: Data, criterion: str, threshold: float | None, options: Options, job: Job
) -> Selection: ...

#: A selection, its score, and the number of subsets that were scored.
_Outcome: TypeAlias = tuple[Selection, float, int]
#: What a search found, and the exception that ended it early.
_Salvage: TypeAlias = tuple[_Outcome | None, BaseException | None]
_Weigh: TypeAlias = Callable[[list[int]], tuple[Sequence[float], float | None]]

def cfs(
    data: Data, plan: Plan, locally_predictive: bool, options: Options, job: Job
) -> _Outcome: ...
def search_measure(
    data: Data, measure: str, options: Options, plan: Plan, limits: Limits, job: Job
) -> _Salvage: ...
def search_model(
    data: Data, native: Native, folds: list[Fold], plan: Plan, limits: Limits, job: Job
) -> _Salvage: ...
def search_fits(data: Data, fits: Fits, plan: Plan, limits: Limits, job: Job) -> _Salvage: ...
def svm_curves(
    data: Data, native: Native, owners: list[int], folds: list[Fold], rfe: Elimination, job: Job
) -> list[list[float]]: ...
def eliminate_svm(
    data: Data,
    native: Native,
    owners: list[int],
    curves: list[list[float]],
    rfe: Elimination,
    job: Job,
) -> Selection: ...
def elimination_curve(n_columns: int, weigh: _Weigh, rfe: Elimination, job: Job) -> list[float]: ...
def eliminate(
    n_columns: int, weigh: _Weigh, curves: list[list[float]], rfe: Elimination, job: Job
) -> Selection: ...
def auto_select(
    data: Data, options: Options, job: Job
) -> tuple[Selection, list[tuple[int, int]], list[int]]: ...
def answer(request: bytes, data: Data, first_row: int, job: Job) -> bytes: ...
def merge(answers: Sequence[bytes]) -> bytes: ...
def hash_labels(labels: Sequence[str]) -> Array: ...
def near_copies(data: Data, columns: list[int], job: Job) -> list[int]: ...
def read_texts(texts: Sequence[str], format: str) -> tuple[Array, list[int]]: ...
def read_labels(texts: Sequence[str]) -> list[str | None]: ...

@final
class TextEvidence:
    def __new__(cls, texts: Sequence[str]) -> TextEvidence: ...
    def merge(self, other: TextEvidence) -> None: ...
    def is_final(self) -> bool: ...
    def meaning(self) -> tuple[str, list[str], bool]: ...
    def __getnewargs__(self) -> tuple[list[str]]: ...
    def __getstate__(self) -> bytes: ...
    def __setstate__(self, state: bytes) -> None: ...

@final
class Resampling:
    def __new__(
        cls, data: Data, groups: int | None, exclude: list[int], job: Job
    ) -> Resampling: ...
    def assumption(self) -> tuple[str, int | None, float, bool, float]: ...
    def identifiers(self) -> list[int]: ...
    def blocks(self) -> Array | None: ...
    def permutation(self, seed: int) -> Array: ...

@final
class Shard:
    def __new__(cls, state: bytes) -> Shard: ...
    @staticmethod
    def of(request: bytes, data: Data, job: Job) -> Shard: ...
    def count(self, request: bytes, job: Job) -> bytes: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
