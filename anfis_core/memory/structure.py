"""Which states and rules a model starts with, and how they are varied and thinned out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from anfis_core.arrays import Array
from anfis_core.memory.channel import Channel, Lag
from anfis_core.memory.regression import Block
from anfis_core.memory.rules import RuleBase

_THRESHOLDS = tuple(np.geomspace(0.05, 1.1, 7).tolist())  # the input's range is 2 wide
_CREEPS = 3
_CURVE, _STATE_CURVE, _GAIN, _COUPLING, _MEMORY_COUPLING = 17, 9, 5, 7, 3  # rules in a base
_MOST_COUPLED = 3  # with more inputs than this, only their drives are coupled


def first_channel(response: float, period: float, duration: float) -> Channel:
    """A starting point for a plant that responds in about `response` [s]; 0 for no dynamics."""
    if not response:
        return Channel(thresholds=_THRESHOLDS)
    fastest = max(20 * response, 2 * period)
    creeps = np.geomspace(fastest, max(duration / 8, 4 * fastest), _CREEPS)
    lags = Lag(0.7, response, response), Lag(0.3, 4 * response, 4 * response)
    return Channel((response, response), lags, _THRESHOLDS, tuple(creeps.tolist()))


def layout(channels: Sequence[Channel], fineness: int) -> list[Block]:
    """The rule bases for these channels. A fineness of 2 halves the curves' spacing."""
    drives = np.cumsum([0, *(channel.size for channel in channels)]).tolist()[:-1]
    curve, state_curve = ((size - 1) * fineness + 1 for size in (_CURVE, _STATE_CURVE))
    blocks = []
    for drive, channel in zip(drives, channels, strict=True):
        others = [other for other in drives if other != drive]
        blocks.append(Block(RuleBase(drive, curve), "curve"))
        blocks += [Block(RuleBase(other, _COUPLING, drive), "coupling") for other in others]
        for state in range(drive + 1, drive + channel.size):
            kind = "play" if state - drive <= len(channel.thresholds) else "creep"
            blocks.append(Block(RuleBase(state, state_curve), f"{kind} curve"))
            blocks.append(Block(RuleBase(drive, _GAIN, state, drive), f"{kind} gain"))
            if len(channels) <= _MOST_COUPLED:
                bases = [RuleBase(other, _MEMORY_COUPLING, state, drive) for other in others]
                blocks += [Block(base, "memory coupling") for base in bases]
    return blocks


def parameters(channel: Channel) -> Array:
    """What is learned of a channel, on a logarithmic scale so that it stays positive."""
    values = [*channel.thresholds, *channel.creeps]
    if channel.lags:
        fast, slow = channel.lags
        values += [*channel.delays, *fast[1:], *slow[1:], slow.share / fast.share]
    return np.log(values)


def with_parameters(channel: Channel, logarithms: Array) -> Channel:
    """The inverse of `parameters`."""
    values, plays, states = np.exp(logarithms).tolist(), len(channel.thresholds), channel.size - 1
    channel = replace(channel, thresholds=tuple(values[:plays]), creeps=tuple(values[plays:states]))
    if not channel.lags:
        return channel
    rise, fall, *constants, odds = values[states:]
    lags = Lag(1 / (1 + odds), *constants[:2]), Lag(odds / (1 + odds), *constants[2:])
    return replace(channel, delays=(rise, fall), lags=lags)


def memory_states(channels: Sequence[Channel]) -> Iterator[int]:
    """The numbers of all states but the drives."""
    first = 0
    for channel in channels:
        yield from range(first + 1, first + channel.size)
        first += channel.size


def without(channels: Sequence[Channel], dropped: set[int]) -> list[Channel]:
    """The channels less some of their states."""
    numbers = memory_states(channels)
    return [
        replace(
            channel,
            thresholds=tuple(x for x in channel.thresholds if next(numbers) not in dropped),
            creeps=tuple(x for x in channel.creeps if next(numbers) not in dropped),
        )
        for channel in channels
    ]
