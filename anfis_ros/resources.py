"""Where the package's configuration, launch and URDF files are."""

from pathlib import Path

PACKAGE = "anfis_suite"


def share(relative: str) -> Path:
    """Return the path of, say, "config/probe.yaml" in a checkout, a pip or a colcon install."""
    here = Path(__file__).resolve()
    for root in (here.parents[1], *(parent / "share" / PACKAGE for parent in here.parents)):
        if (root / "package.xml").is_file():
            return root / relative
    raise FileNotFoundError(f"share/{PACKAGE} is missing from this install; install it again")
