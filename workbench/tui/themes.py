"""A dark and a light theme, each with its shades for the colour names that the drawing code uses."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme


def _theme(name: str, colours: str, *, dark: bool) -> tuple[Theme, TerminalTheme]:
    back, panel, cursor, *shades, muted = colours.split()
    faint, red, green, yellow, blue, _, cyan, text = shades
    variables = {
        "border": blue,
        "border-blurred": faint,
        "text-muted": muted,
        "footer-background": panel,
        "footer-key-foreground": blue,
        "block-cursor-background": cursor,
        "block-cursor-foreground": text,
        "block-cursor-text-style": "bold",
        "input-selection-background": f"{blue} 35%",
        "scrollbar": faint,
        "scrollbar-hover": muted,
        "scrollbar-active": blue,
        **dict.fromkeys((f"scrollbar-background{state}" for state in ("", "-hover", "-active")), back),
    }
    theme = Theme(
        name, blue, cyan, yellow, red, green, cyan, text, back, back, panel, dark=dark, variables=variables
    )
    normal = [Color.parse(shade).rgb for shade in shades]
    bright = [Color.parse(muted).rgb, *normal[1:]]
    return theme, TerminalTheme(Color.parse(back).rgb, Color.parse(text).rgb, normal, bright)


# The background, panel and cursor; faint, red, green, yellow, blue, magenta, cyan and the text; muted text.
DARK, DARK_SHADES = _theme(
    "workbench-dark",
    "#12151c #1d2330 #283350 #39425a #f2798a #8fd18a #e8be72 #82aaff #d59bf6 #6fd3dc #dbe1ee #8893ab",
    dark=True,
)
LIGHT, LIGHT_SHADES = _theme(
    "workbench-light",
    "#fbfaf7 #eceae3 #dbe5fa #c5c7cc #c02b45 #23762e #8f5c00 #2557c7 #8b35b5 #0b7180 #23272f #626a78",
    dark=False,
)
