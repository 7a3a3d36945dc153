"""The reading ratios as an SVG bar chart."""

from html import escape

LABELS, LONGEST_BAR, ROW, TOP = 210, 600, 40, 44
COLOURS = ("#9db7d5", "#1f5fa8")


def chart(ratios: dict[str, tuple[float, float]]) -> str:
    scale = round(LONGEST_BAR / max(2.0, *(max(pair) for pair in ratios.values())))
    width = LABELS + LONGEST_BAR + 60
    bottom = TOP + ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 28}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for number, name in enumerate(("first run after mounting", "repeat")):
        left = LABELS + 190 * number
        parts.append(f'<rect x="{left}" y="13" width="12" height="12" fill="{COLOURS[number]}"/><text x="{left + 17}" y="24">{name}</text>')
    parts.append(f'<path d="M{LABELS + scale} {TOP - 6}V{bottom + 2}" stroke="#b03a2e" stroke-dasharray="4 3"/>')
    parts.append(f'<text x="{LABELS + scale}" y="{bottom + 18}" text-anchor="middle" fill="#b03a2e">native = 1; shorter is faster</text>')
    for number, (name, pair) in enumerate(ratios.items()):
        top = TOP + ROW * number
        parts.append(f'<text x="{LABELS - 8}" y="{top + 20}" text-anchor="end">{escape(name.replace("`", ""))}</text>')
        for line, ratio in enumerate(pair):
            length = round(scale * ratio)
            parts.append(
                f'<rect x="{LABELS}" y="{top + 16 * line}" width="{length}" height="15" fill="{COLOURS[line]}"/>'
                f'<text x="{LABELS + length + 4}" y="{top + 16 * line + 12}" stroke="white" stroke-width="3" paint-order="stroke">{ratio:.1f}</text>'
            )
    return "\n".join([*parts, "</svg>\n"])
