"""Turns a file into a NUL-terminated C array: embed.py NAME INPUT OUTPUT."""

import sys
from pathlib import Path


def main(name: str, source: str, target: str) -> None:
    values = ",".join(f"'\\x{byte:02x}'" for byte in Path(source).read_bytes())
    Path(target).write_text(f"const char {name}[] = {{{values},0}};\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
