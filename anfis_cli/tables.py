"""The one reader of users' tables: text, workbooks, MATLAB arrays and rosbag2 recordings."""

import csv
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from anfis_cli import table_formats
from anfis_cli.table_formats import Grid
from anfis_core import units
from anfis_core.arrays import Array
from anfis_core.files import PathLike
from anfis_core.variables import Variable

MAX_BYTES = 2**30
HELP = "CSV or other text, .xlsx, .mat or rosbag2; FILE:PART picks a sheet or an array"

_WORKBOOKS = (".xlsx", ".xlsm")
_BAGS = (".mcap", ".db3")
_SUFFIXES = ("mm", "V", "bar", "kPa", "Pa", "deg", "rad", "ms")
_DATE_TIME = re.compile(r"\s*\d{4}-\d\d-\d\d[ T]\d\d:\d\d")
_DAMAGED = (BadZipFile, ParseError, zlib.error, csv.Error, LookupError, TypeError, OSError)


class Table:
    """Columns found by header or by number. A cell is checked when its column is asked for."""

    def __init__(self, source: str, grid: Grid) -> None:
        if grid.cells.empty:
            raise ValueError("it has no rows of data")
        while not grid.headers[-1] and grid.cells.iloc[:, -1].isna().all():  # as Excel leaves
            grid = Grid(grid.headers[:-1], grid.cells.iloc[:, :-1], grid.decimal)
        self.source, self._grid = source, grid
        self.has_header = any(grid.headers)
        self._variables = [
            Variable.from_label(header.removeprefix("'") or str(number))
            for number, header in enumerate(grid.headers, 1)
        ]
        self.names = [variable.name for variable in self._variables]

    def __len__(self) -> int:
        return len(self._grid.cells)

    @property
    def content(self) -> list[str]:
        """Every column but the unnamed row labels that pandas and R write first."""
        first = 2 if self.has_header and not self._grid.headers[0] else 1
        return [f"column {number}" for number in range(first, len(self.names) + 1)]

    def has(self, name: str) -> bool:
        return bool(self._matches(name))

    def column(self, name: str) -> Array:
        """One column, (n,)."""
        return self._numbers(self._find(name))

    def select(self, names: str | Sequence[str]) -> tuple[Array, tuple[Variable, ...]]:
        """Columns (n, k) and their descriptions, from a list or from text such as "u,2".

        A unit, as in "2[mm]", states that of a column without one, and converts any other.
        """
        if isinstance(names, str):
            whole = "," not in names or (any("," in own for own in self.names) and self.has(names))
            names = [names] if whole else next(csv.reader([names], skipinitialspace=True))
        asked = [(i, name) for name in names for i in self._family(name) or [self._find(name)]]
        columns, variables = zip(*(self._selected(*pair) for pair in asked), strict=True)
        return np.column_stack(columns), variables

    def values(self, variables: Iterable[Variable]) -> Array:
        """The columns (n, k) that a model remembers, in its units."""
        columns = []
        for variable in variables:
            index = self._find(variable.label)
            columns.append(self._numbers(index) * self.factor(self._variables[index], variable))
        return np.column_stack(columns)

    def factor(self, column: Variable, wanted: Variable) -> float:
        """What turns a column into the units of `wanted`; 1 if either states none."""
        unit = column.unit or _implied_unit(column.name)
        try:
            return units.factor(unit, wanted.unit) if unit and wanted.unit else 1.0
        except ValueError as error:
            if not column.unit:  # The name's ending was not a unit after all.
                return 1.0
            raise ValueError(f"{self.source}, column {column.name!r}: {error}") from None

    def _matches(self, name: str) -> list[int]:
        """The columns that fit a name most closely."""
        asked = Variable.from_label(name)
        for spell in (str, _folded):
            named = [i for i, own in enumerate(self.names) if spell(own) == spell(asked.name)]
            if named:
                return [i for i in named if self._variables[i].unit == asked.unit] or named
        number = asked.name.removeprefix("column ")
        return (
            [int(number) - 1] if number.isdecimal() and 0 < int(number) <= len(self.names) else []
        )

    def _family(self, name: str) -> list[int]:
        """The columns u1, u2, ... for the name u, as a matrix in a MATLAB struct gives them."""
        if self.has(name) or not name.strip()[:1].isalpha():
            return []
        pattern = re.compile(re.escape(_folded(Variable.from_label(name).name)) + r"\d+")
        return [i for i, own in enumerate(self.names) if pattern.fullmatch(_folded(own))]

    def _find(self, name: str) -> int:
        matches = self._matches(name)
        if len(matches) > 1:
            numbers = " and ".join(str(index + 1) for index in matches)
            raise ValueError(f"{self.source}: {name!r} heads columns {numbers}; give its number")
        if not matches:
            present = f"it has no header, so give a number from 1 to {len(self.names)}"
            if self.has_header:
                present = "its columns are " + ", ".join(map(repr, self.names))
            raise ValueError(f"{self.source} has no column {name.strip()!r}; {present}")
        return matches[0]

    def _selected(self, index: int, asked: str) -> tuple[Array, Variable]:
        own, stated = self._variables[index], Variable.from_label(asked)
        values = self._numbers(index) * self.factor(own, stated)
        name = own.name if self._matches(own.label) == [index] else str(index + 1)
        unit = stated.unit or own.unit or _implied_unit(own.name)
        return values, Variable(name, unit, float(values.min()), float(values.max()))

    def _numbers(self, index: int) -> Array:
        cells = parsed = self._grid.cells.iloc[:, index]
        if _DATE_TIME.match(str(cells.iloc[0])):
            moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
            parsed = (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        elif not pd.api.types.is_numeric_dtype(cells):
            # Swapping the marks makes a number with the other mark fail, as it should.
            marks = ("−,.", "-.,") if self._grid.decimal == "," else ("−", "-")
            text = cells.astype(str).str.strip().str.translate(str.maketrans(*marks))
            parsed = pd.to_numeric(text, errors="coerce")
        values: Array = parsed.to_numpy(dtype=float, na_value=np.nan, copy=True)
        bad = np.flatnonzero(~np.isfinite(values))
        if len(bad):
            cell = cells.iloc[bad[0]]
            name = f" ({self.names[index]})" if self._grid.headers[index] else ""
            fault = "the cell is empty" if pd.isna(cell) else f"{str(cell)!r} is not a number"
            if re.fullmatch(r"[-+]?\d+[.,'\s]\d{3}[\d.,'\s]*", str(cell)):
                fault += f" with the decimal mark {self._grid.decimal!r} and no thousands separator"
            more = f" ({len(bad) - 1:,} more in this column)" if len(bad) > 1 else ""
            place = f"row {cells.index[bad[0]]}, column {index + 1}{name}"
            raise ValueError(f"{self.source}, {place}: {fault}{more}")
        return values


def read_tables(sources: Iterable[PathLike]) -> list[Table]:
    """Read files, or parts of them such as `book.xlsx:2`, `arm.mat:train` or `book.xlsx:*`."""
    tables = []
    for source in map(str, sources):
        path, part = _split_part(source)
        try:
            tables += _read(path, part)
        except ValueError as error:
            raise ValueError(f"{source}: {str(error).strip()}") from None
        except _DAMAGED as error:
            if isinstance(error, OSError) and error.filename:
                raise
            raise ValueError(f"{source} is damaged or not what its name says: {error}") from error
    return tables


def read_table(source: PathLike) -> Table:
    """Read exactly one table."""
    first, *others = read_tables([source])
    if others:
        raise ValueError(f"{source} holds {len(others) + 1} tables; give one, as {first.source}")
    return first


def _read(path: Path, part: str) -> list[Table]:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in _BAGS:
        from anfis_cli.bags import read_bag

        return [Table(str(path), table_formats.from_frame(read_bag(path)))]
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES >> 30} GiB for a table; split it")
    if suffix in _WORKBOOKS:
        parts, convert = table_formats.read_sheets(path), table_formats.from_sheet
    elif suffix == ".mat":
        parts, convert = table_formats.read_arrays(path), table_formats.from_frame
    else:
        return [Table(str(path), table_formats.read_text(path))]
    return [Table(f"{path}:{name}", convert(parts[name])) for name in _choose(list(parts), part)]


def _split_part(source: str) -> tuple[Path, str]:
    match = re.fullmatch(r"(.*\.(?:xlsx|xlsm|mat)):(.*)", source, re.IGNORECASE)
    return (Path(match[1]), match[2]) if match else (Path(source), "")


def _choose(names: list[str], part: str) -> list[str]:
    if not names:
        raise ValueError("it holds no table")
    if part == "*" or (not part and len(names) == 1):
        return names
    chosen = [name for name in names if f"{name}.".casefold().startswith(f"{part}.".casefold())]
    if not chosen and part.isdecimal() and 0 < int(part) <= len(names):
        return [names[int(part) - 1]]
    if not chosen:
        listed = ", ".join(map(repr, names))
        raise ValueError(f"choose a part as FILE:PART, by name or number, or * for all: {listed}")
    return chosen


def _implied_unit(name: str) -> str:
    return next((unit for unit in _SUFFIXES if name.lower().endswith(f"_{unit.lower()}")), "")


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()
