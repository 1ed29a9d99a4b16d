"""Time each door beside its peer, and write the table into docs/speed.md."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.doors import find_doors, measure_apart
from benchmarks.speed.table import with_rows

PAGE = Path(__file__).parents[2] / "docs" / "speed.md"


def main() -> None:
    doors = find_doors()
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "doors", nargs="*", metavar="DOOR", help=f"only these of {', '.join(doors)}"
    )
    chosen = parser.parse_args().doors or doors
    if unknown := sorted(set(chosen) - set(doors)):
        parser.error(f"no door {', '.join(unknown)}: choose from {', '.join(doors)}")

    failed = []
    for door in chosen:
        try:
            rows = measure_apart(door)
        except subprocess.SubprocessError as error:
            print(error, file=sys.stderr)
            failed.append(door)
        else:
            PAGE.write_text(with_rows(PAGE.read_text("utf-8"), door, rows), "utf-8")
    if failed:
        sys.exit(f"These doors failed and keep their old figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
