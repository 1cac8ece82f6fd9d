"""`settings`."""

import json

from workbench.cli.output import AsJson, out, plain, print_json, table
from workbench.engine.overrides import all_settings


def settings(as_json: AsJson = False) -> None:
    """List what --set can change, with the defaults."""
    entries = {
        key: {"default": field.default, "description": field.description}
        for key, field in all_settings()
        if not field.is_required()
    }
    if as_json:
        print_json(entries)
        return
    listing = table("Setting", "Default", "Meaning")
    listing.columns[0].no_wrap, listing.columns[1].max_width = True, 20
    for key, entry in entries.items():
        default = "" if entry["default"] in (None, (), {}) else json.dumps(entry["default"]).strip('"')
        listing.add_row(plain(key), plain(default), plain(entry["description"]))
    out.print(listing)
