"""Logs as time series: where their time comes from, and pictures of a model's loops."""

import argparse
import csv
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from anfis_cli.tables import Table
from anfis_core import Variable, units
from anfis_core.arrays import Array
from anfis_core.memory import Clock, Recording, SeriesModel
from anfis_core.memory.recording import elapsed

_TIME_NAMES = ("time", "t", "timestamp")
_MOST_OUTPUTS, _MOST_POINTS = 6, 20_000


def add_clock_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--time", metavar="T", help="the time column, in seconds unless its header has a unit")
    add("--rate", metavar="HZ", type=float, help="rows per second, for a log with no time column")


def variables(table: Table, names: str) -> tuple[Variable, ...]:
    """Columns by name or number. One with no unit takes the unit given, as in "1 [kPa]"."""
    found = table.select(names)[1]
    labels = [names] if len(found) == 1 else next(csv.reader([names]))
    if len(labels) != len(found):
        return found
    given = [Variable.from_label(label).unit for label in labels]
    return tuple(replace(v, unit=v.unit or unit) for v, unit in zip(found, given, strict=True))


def find_clock(table: Table, time: str | None, rate: float | None) -> Clock:
    """The clock that the options give, or else a column that is plainly the time."""
    if rate is not None:
        return Clock(rate=rate)
    name = time or next(filter(table.has, _TIME_NAMES), None)
    if name is None:
        return Clock()
    column, *others = variables(table, name)
    if others:
        raise ValueError(f"--time takes one column, not {name!r}")
    return Clock(column.name, column.unit or "s")


def read_time(table: Table, clock: Clock) -> Array | None:
    """The time of each row [s], or None if the clock says nothing."""
    if clock.column is None:
        return None if clock.rate is None else np.arange(len(table)) / clock.rate
    stamps = table.values([Variable(clock.column, clock.unit)])[:, 0]
    try:
        return elapsed(stamps * units.factor(clock.unit, "s"), len(table))
    except ValueError as error:
        raise ValueError(f"{table.source}, column {clock.column!r}: {error}") from None


def times(table: Table, model: SeriesModel, time: str | None, rate: float | None) -> Array | None:
    """The time [s] at which to run a model: from the options, or as in its training logs."""
    if not model.timed:
        return None
    clock = model.clock
    if time or rate is not None or not (clock.rate or (clock.column and table.has(clock.column))):
        clock = find_clock(table, time, rate)
    if clock == Clock():
        raise ValueError(f"{table.source}: the model needs the time; give --time or --rate")
    return read_time(table, clock)


def loops_figure(model: SeriesModel, recordings: Sequence[Recording], fitted: int = 0) -> Figure:
    """Loops, time courses and errors. The first `fitted` rows of all are marked as training."""
    outputs = model.outputs[:_MOST_OUTPUTS]
    figure = Figure(figsize=(13, 4.5 * len(outputs)), layout="constrained")
    grid = figure.add_gridspec(2 * len(outputs), 2, width_ratios=(1, 2))
    time, inputs, measured, predicted = _end_to_end(model, recordings)
    shown = slice(None, None, -(-len(time) // _MOST_POINTS))
    for index, output in enumerate(outputs):
        loop = figure.add_subplot(grid[2 * index : 2 * index + 2, 0])
        course = figure.add_subplot(grid[2 * index, 1])
        error = figure.add_subplot(grid[2 * index + 1, 1], sharex=course)
        cause = _strongest(inputs, measured[:, index])
        for axes, x in ((loop, inputs[:, cause]), (course, time)):
            axes.plot(x[shown], measured[shown, index], color="0.7", linewidth=2, label="log")
            axes.plot(x[shown], predicted[shown, index], linewidth=0.7, label="model")
            axes.set_ylabel(output.label, parse_math=False)
        error.plot(time[shown], (predicted - measured)[shown, index], "C3", linewidth=0.7)
        error.set(xlabel="time [s]" if model.timed else "row", ylabel="model - log")
        loop.set_xlabel(model.inputs[cause].label, parse_math=False)
        for axes in (course, error) if fitted else ():
            axes.axvspan(time[fitted], time[-1], color="C2", alpha=0.12, label="held out")
        course.legend(loc="upper left", ncols=3)
    return figure


def _end_to_end(model: SeriesModel, recordings: Sequence[Recording]) -> list[Array]:
    """Time, inputs, measured and predicted outputs of all the recordings, one after another."""
    parts, start = [], 0.0
    for log in recordings:
        time = log.time if model.timed and log.time is not None else np.arange(len(log))
        predicted = model.predict(log.inputs, log.time).reshape(log.outputs.shape)
        parts.append((start + time, log.inputs, log.outputs, predicted))
        start += time[-1]
    return [np.concatenate(columns) for columns in zip(*parts, strict=True)]


def _strongest(inputs: Array, output: Array) -> int:
    """The input that is most correlated with an output."""
    centred = inputs - inputs.mean(axis=0)
    return int(np.argmax(np.abs(output @ centred) / (np.linalg.norm(centred, axis=0) + 1e-300)))
