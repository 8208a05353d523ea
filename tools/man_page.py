"""man_page.py REFERENCE: prints weir.yaml(5), made from the reference so that they cannot differ.

It knows the Markdown that the reference uses: headings, lists, examples, and tables of keys."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HEAD = r""".TH WEIR.YAML 5 "" weir
.SH NAME
weir.yaml \- the configuration of weir
.SH DESCRIPTION"""
FOOT = """.SH SEE ALSO
.BR weir (1).
The pages named above are in weir's manual, usually in
.IR /usr/share/doc/weir ."""


def literal(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"[^ -~]", lambda found: rf"\[u{ord(found[0]):04X}]", escaped)


def prose(text: str) -> str:
    text = re.sub(r"\[([^][]+)\]\(([^)#]*)[^)]*\)",
                  lambda link: f"{link[1]} (see {link[2]})" if link[2] else link[1], text)
    return re.sub(r"(`|\*\*)(.+?)\1", r"\\fB\2\\fP", literal(text.strip()))


def table(lines: list[str]) -> Iterator[str]:
    titles, _, *rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in lines)
    for first, *cells in rows:
        facts = [(title.strip(), cell) for title, cell in zip(titles[1:], cells) if cell.strip()]
        yield f".TP\n{prose(first)}"
        yield "\n.br\n".join(prose(cell if title == "Meaning" else f"{title}: {cell.strip()}")
                             for title, cell in facts)


def block(text: str) -> Iterator[str]:
    lines = text.splitlines()
    if text.startswith("```"):
        yield from (".PP\n.RS\n.EX", *map(literal, lines[1:-1]), ".EE\n.RE")
    elif text.startswith("## "):
        yield f".SH {prose(text[3:].upper())}"
    elif text.startswith("###"):
        yield f".SS {prose(text.lstrip('#'))}"
    elif text.startswith("|"):
        yield from table(lines)
    elif text.startswith("- "):
        for item in text[2:].split("\n- "):
            yield f".IP \\(bu 2\n{prose(' '.join(item.split()))}"
    elif not text.startswith("# "):
        yield f".PP\n{prose(' '.join(lines))}"


def main() -> None:
    markdown = Path(sys.argv[1]).read_text(encoding="utf-8")
    blocks = re.findall(r"```.*?```|\S.*?(?=\n\n|\n?\Z)", markdown, re.DOTALL)
    print(HEAD, *(line for each in blocks for line in block(each)), FOOT, sep="\n")


main()
