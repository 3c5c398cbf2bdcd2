"""Gives a file's columns the names that a layout or a class knows."""

from .archive import BadFile
from .model import BadRow, Row

POSITION = "#"


def parse(text: str) -> dict[str, str]:
    """Each new name, by the old one."""
    renames: dict[str, str] = {}
    for pair in filter(str.strip, text.split(",")):
        old, _, new = (part.strip() for part in pair.rpartition(":"))
        if not old or not new:
            raise BadFile(f"a column to rename is written OLD:NEW, and '{pair.strip()}' is not")
        if old in renames or new in renames.values():
            raise BadFile(f"the columns to rename have '{old if old in renames else new}' twice")
        renames[old] = new
    return renames


def apply(renames: dict[str, str], row: Row, position: int) -> Row:
    if not renames:
        return row
    given = {POSITION: position, **row} if POSITION in renames else row
    moved = {new: given[old] for old, new in renames.items() if old in given}
    kept = {column: value for column, value in row.items() if column not in renames}
    for column in moved:
        if kept.get(column) is not None:
            raise BadRow(column, "another column is to get this name, so rename this one too")
    return {**kept, **moved}
