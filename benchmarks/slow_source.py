"""Time `wildsift run` on a simulated slow disk, beside plainly reading its files. Linux only.

    WILDSIFT_WORKERS=16 python benchmarks/slow_source.py CARD --quick

Options that are not listed here go to `wildsift run`.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import measure

READ_ALL = """import pathlib, sys
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*")):
    path.is_file() and path.read_bytes()"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("card", type=Path)
    parser.add_argument("--mb-a-second", default="20")
    parser.add_argument("--seek-ms", default="10")
    arguments, options = parser.parse_known_args()
    card = arguments.card.resolve()
    sizes = [path.stat().st_size for path in card.rglob("*") if path.is_file()]
    with tempfile.TemporaryDirectory() as scratch:
        library, state = Path(scratch, "slow.so"), Path(scratch, "state")
        source = Path(__file__).with_name("slow_disk.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        slowing = {
            "LD_PRELOAD": str(library),
            "SLOW_FOLDER": f"{card}/",
            "SLOW_STATE": str(state),
            "SLOW_MB_S": arguments.mb_a_second,
            "SLOW_SEEK_MS": arguments.seek_ms,
        }
        commands = {
            "reading alone": ["-c", READ_ALL, card],
            "run": ["-m", "wildsift", "run", card, "--project", Path(scratch, "project"), *options],
        }
        print(f"{'':16}{'seconds':>9}{'seeks a file':>14}{'times read':>12}")
        for name, command in commands.items():
            state.write_bytes(bytes(4096))
            seconds = measure([sys.executable, *command], os.environ | slowing).wall_seconds
            seeks, read_bytes = struct.unpack_from("2l", state.read_bytes())
            print(
                f"{name:16}{seconds:9.1f}{seeks / len(sizes):14.2f}{read_bytes / sum(sizes):12.2f}"
            )


if __name__ == "__main__":
    main()
