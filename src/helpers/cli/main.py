"""The command line. Heavy imports wait until a command needs them."""

import argparse
import sys
from importlib import import_module
from typing import Any

from helpers.errors import InputError


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="cxr-repro",
        description="Reproduce two papers on COVID-19 in chest X-rays. Not a medical device.",
    )
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> Any:
        """The command is the function `name` in the module `name`, and gets these arguments."""
        return commands.add_parser(name, help=summary, description=summary).add_argument

    only = {"nargs": "+", "metavar": "NN", "default": [], "help": "notebooks, by number"}
    own = {"nargs": "+", "metavar": "DIR", "help": "a folder of class folders, or a label sheet"}
    base = {"default": "cpu", "help": "whose settings to use (default: cpu)"}

    add = command("run", "execute the notebooks and write figures/PROFILE/")
    add("profile", nargs="?", default="demo", help="demo, cpu, paper or a YAML file")
    add("--data", metavar="DIR", help="the data sets; downloaded if not given")
    add("--only", **only)

    add = command("audit", "check your X-rays for copies and shortcuts")
    add("paths", **own)
    add("--out", metavar="DIR", required=True, help="for report.html and duplicates.csv")
    add("--profile", **base)

    add = command("train", "fit the stronger model to your X-rays, score it and save it")
    add("paths", **own)
    add("--model", dest="out", metavar="DIR", required=True, help="a new folder for the model")
    add("--overwrite", action="store_true", help="replace a model that is there")
    add("--profile", **base)

    add = command("predict", "give a saved model's probabilities for X-rays")
    add("paths", nargs="+", metavar="PATH", help="an image, or a folder of them")
    add("--model", dest="model_folder", metavar="DIR", required=True, help="as train saved it")
    add("--csv", metavar="FILE", help="for the results (default: standard output)")
    add("--heatmaps", metavar="DIR", help="also draw a heatmap of each film; takes seconds a film")

    add = command("benchmark", "time our steps beside plain scripts, and check that they agree")
    add("works", nargs="*", metavar="WORK", help="as named in its table (default: all)")
    add("--data", metavar="DIR", help="the data sets; phantoms are drawn if not given")
    add("--images", type=int, default=300, metavar="N", help="for the ensemble (default: 300)")

    add = command("refresh", "store fresh demo outputs in the notebooks")
    add("--only", **only)

    add = command("link", "write the repository's address into the badges and set-up cells")
    add("address", nargs="?", metavar="ADDRESS")
    return top


def main(argv: list[str] | None = None) -> None:
    arguments = vars(parser().parse_args(argv))
    name = arguments.pop("command")
    try:
        getattr(import_module(f"helpers.cli.{name}"), name)(**arguments)
    except (InputError, OSError) as error:
        sys.exit(f"cxr-repro: {error}")
    except KeyboardInterrupt:
        resumes = " The same command resumes from here." * (name in ("run", "audit", "train"))
        sys.exit(f"cxr-repro: stopped.{resumes}")
