"""Printing results as Markdown, ready for the docs."""


def print_table(title, columns, rows, style=".3f"):
    def cell(value):
        return "" if value is None else value if isinstance(value, str) else format(value, style)

    lines = [[title, *columns], ["---"] * (len(columns) + 1), *([name, *map(cell, row)] for name, row in rows.items())]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)
