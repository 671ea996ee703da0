"""Run every benchmark, or those whose names start with an argument, each in its own process."""

import os
import subprocess
import sys
from pathlib import Path

HELPERS = ("__main__", "idle_nodes")
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

failed = []
for path in sorted(Path(__file__).parent.glob("*.py")):
    runnable = path.stem not in HELPERS and '"__main__"' in path.read_text()
    if runnable and path.stem.startswith(tuple(sys.argv[1:]) or ""):
        print(f"\n== {path.stem}", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{path.stem}"]
        if subprocess.run(command, env=os.environ | ONE_THREAD).returncode:
            failed.append(path.stem)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
