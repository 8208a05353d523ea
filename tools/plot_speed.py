"""Draws docs/speed.svg from the first table of docs/speed.md: plot_speed.py PAGE OUTPUT."""

import html
import re
import sys
from pathlib import Path

LEFT, TOP, WIDTH, STEP = 340, 50, 330, 26


def rows_of(page: str) -> list[tuple[str, float, float]]:
    """Each row's title, ratio and goal."""
    table = page[page.index("| Work |"):].split("\n\n")[0]
    return [(title.replace("`", ""), float(ratio), float(goal)) for title, ratio, goal in
            re.findall(r"^\| (.*?) \|.*\| ([\d.]+)x \| ([\d.]+)x \|$", table, re.MULTILINE)]


def draw(rows: list[tuple[str, float, float]]) -> str:
    scale = WIDTH / max(max(ratio, goal) for _, ratio, goal in rows)
    height = TOP + STEP * len(rows) + 4
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 730 {height}" '
             'font-family="sans-serif" font-size="13" fill="#222">',
             f'<rect width="730" height="{height}" fill="#fff"/>',
             '<text x="10" y="24">Events for each CPU-second, as a multiple of the best peer. '
             'A red mark is the goal.</text>']
    for place, (title, ratio, goal) in enumerate(rows):
        y = TOP + STEP * place
        parts += [f'<text x="{LEFT - 10}" y="{y + 9}" text-anchor="end">'
                  f'{html.escape(title)}</text>',
                  f'<rect x="{LEFT}" y="{y - 4}" width="{ratio * scale:.0f}" height="16" '
                  'fill="#00798c"/>',
                  f'<path d="M{LEFT + goal * scale:.0f} {y - 7}v22" stroke="#d1495b" '
                  'stroke-width="2"/>',
                  f'<text x="{LEFT + max(ratio, goal) * scale + 8:.0f}" y="{y + 9}">'
                  f'{ratio}x</text>']
    return "\n".join([*parts, "</svg>"]) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(draw(rows_of(Path(sys.argv[1]).read_text())))
