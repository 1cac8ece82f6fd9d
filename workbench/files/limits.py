"""How much of a file is too much. docs/datasets.md states these."""

MAX_FILE_BYTES = 512 << 20  # of a file that is read whole; a reader that streams needs no limit
MAX_DEPTH = 100  # lists and objects inside each other
MAX_CHARACTERS = 1_000_000  # of one cell or value
MAX_ITEM_CHARACTERS = 64_000_000  # of one item of a file that is streamed
