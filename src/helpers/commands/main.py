"""The command line. Heavy imports wait until a command needs them."""

import argparse
import sys

from helpers.errors import InputError


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="cxr-repro",
        description="Reproduce two papers on COVID-19 in chest X-rays. Not a medical device.",
    )
    commands = top.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="execute the notebooks and write figures/PROFILE/")
    run.add_argument("profile", nargs="?", default="demo", help="demo, cpu, paper or a YAML file")
    run.add_argument("--data", metavar="DIR", help="the data sets; downloaded if not given")
    run.add_argument("--only", nargs="+", metavar="NN", default=[], help="notebooks, by number")
    audit = commands.add_parser("audit", help="check folders of X-rays for copies and shortcuts")
    audit.add_argument("folders", nargs="+", metavar="DIR", help="holds a folder per class")
    audit.add_argument(
        "--out", metavar="DIR", required=True, help="for report.html and duplicates.csv"
    )
    audit.add_argument(
        "--profile", default="cpu", help="whose audit settings to use (default: cpu)"
    )
    refresh = commands.add_parser("refresh", help="store fresh demo outputs in the notebooks")
    refresh.add_argument("--only", nargs="+", metavar="NN", default=[], help="notebooks, by number")
    return top


def main(argv: list[str] | None = None) -> None:
    arguments = parser().parse_args(argv)
    from helpers.commands import audit, run

    try:
        if arguments.command == "run":
            run.run(arguments.profile, arguments.data, arguments.only)
        elif arguments.command == "audit":
            audit.audit(arguments.folders, arguments.out, arguments.profile)
        else:
            run.refresh(arguments.only)
    except InputError as error:
        sys.exit(f"cxr-repro: {error}")
    except KeyboardInterrupt:
        sys.exit("cxr-repro: stopped. The same command resumes from here.")
