"""Printing scores."""

import json
from collections.abc import Mapping
from typing import Any

from rich.table import Table

from fusion_core.cli.common import output


def print_scores(title: str, rows: Mapping[str, Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        output.print(json.dumps(rows))
        return
    columns = list(dict.fromkeys(key for row in rows.values() for key in row))
    table = Table("", *columns, title=title)
    for name, row in rows.items():
        table.add_row(
            name, *(f"{row[key]:.3f}" if isinstance(row.get(key), float) else str(row.get(key, "")) for key in columns)
        )
    output.width = max(output.width, output.measure(table, options=output.options.update(width=1000)).maximum)
    output.print(table)
