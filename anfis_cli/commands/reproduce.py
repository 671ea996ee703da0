"""Run a paper's experiments, print our figures beside the paper's, and draw its plots."""

import argparse
import importlib
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", choices=["tee", "pam"], help="the probe's or the muscle's")
    parser.add_argument(
        "--out", type=Path, default=Path("out"), metavar="DIR", help="for the plots (default: out)"
    )


def run(args: argparse.Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    importlib.import_module(f"anfis_cli.papers.{args.paper}").reproduce(args.out)
