"""The one input gate: whatever the user brings becomes arrays that the crate can borrow."""

from fewer._input.containers import as_container, take_columns
from fewer._input.data import Data, read_data
from fewer._input.metadata import Metadata
from fewer._input.read import read_table
from fewer._input.table import Table

__all__ = ["Data", "Metadata", "Table", "as_container", "read_data", "read_table", "take_columns"]
