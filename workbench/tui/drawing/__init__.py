"""Values as Rich text. Colours are the ANSI names, to which each theme gives its own shades."""
