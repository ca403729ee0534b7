"""Keeping a user's text as text, in a terminal, a spreadsheet or another program's file."""

__all__ = ["one_line", "spreadsheet_cell"]


def one_line(text: str) -> str:
    r"""With control characters shown, so that none is obeyed or starts a line of its own.

    >>> print(one_line("µ\n\x1b[2J"))
    µ\n\x1b[2J
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def spreadsheet_cell[Cell](value: Cell) -> Cell | str:
    """An apostrophe stops a spreadsheet from running text, or reading it as a number or a date.

    Text that starts with a letter needs none, nor does a list or a mapping in JSON.

    >>> [spreadsheet_cell(value) for value in ("=1+1", "1-2", -2, "PC", "[2, 4]")]
    ["'=1+1", "'1-2", -2, 'PC', '[2, 4]']
    """
    if not isinstance(value, str) or not value:
        return value
    is_safe = value[0].isalpha() or value[0] in "[{"
    return one_line(value if is_safe else f"'{value}")
