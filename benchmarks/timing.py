"""Ways to time things, shared by the benchmarks."""

import subprocess
import sys
import time
import timeit


def best_time(function, repeat=5):
    """Seconds per call: the best of `repeat` runs of at least 0.2 s each."""
    timer = timeit.Timer(function)
    number, first = timer.autorange()
    return min([first, *timer.repeat(repeat - 1, number)]) / number


def command_time(*arguments):
    """Seconds that `anfis ARGUMENTS` takes, from the start of its process."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "anfis_cli", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start
