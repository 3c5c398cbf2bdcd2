"""Reads one input, which is standard input, and sends its problems to the caller. It runs in a sandbox."""

import json
import os
import sys
from dataclasses import dataclass

from . import frames, layouts, renaming
from .archive import Allowance, BadFile
from .frames import Sender
from .inputs import Item, LeftOut, items
from .layouts import swebench
from .model import BadRow, Row
from .parquet import MissingLibrary

LINK_FD = 3
MOST_UNUSED = 200


@dataclass
class Orders:
    """From datasets/import/converter.c."""

    name: str
    skip: int  # rows that the caller has already
    index: int  # of the first row after those, in the whole dataset
    as_is: bool  # the caller knows the class, so no layout is looked for
    may_decline: bool  # the caller can read the file itself, and will unless the first row has a layout
    most_bytes: int
    most_row_bytes: int
    environment: str = ""  # these two are for SWE-bench's rows
    command: str = ""
    renames: str = ""


def complaint(error: Exception) -> str:
    if isinstance(error, BadRow):
        return f"field '{error.column}': {error.why}" if error.column else error.why
    return f"it cannot be converted ({type(error).__name__}: {error})"


class Converter:
    def __init__(self, orders: Orders, sender: Sender) -> None:
        self.orders, self.sender = orders, sender
        self.unused: set[str] = set()
        self.renames = renaming.parse(orders.renames)

    def send_row(self, row: Row, index: int) -> None:
        row = renaming.apply(self.renames, row, index)
        layout = None if self.orders.as_is else layouts.recognise(row)
        if not layout:
            # Only Proctor's own layout can name stored texts, and no other has this column.
            send = self.sender.row if self.orders.as_is or "cases" not in row else self.sender.problem
            return send(frames.ROW, row)
        for column in row:
            if column not in layout.columns and column not in self.unused and len(self.unused) <= MOST_UNUSED:
                self.unused.add(column)
                self.sender.note(frames.UNUSED, column)
        if layout.convert is swebench.convert:
            problem = swebench.convert(row, index, swebench.Choices(self.orders.environment, self.orders.command))
        else:
            problem = layout.convert(row, index)
        self.sender.problem(frames.PROBLEM, problem)

    def send_item(self, item: Item, index: int) -> None:
        self.sender.note(frames.PLACE, f"{int(1000 * min(item.share, 1))} {item.place}")
        try:
            if isinstance(item.content, BadRow):
                raise item.content
            if isinstance(item.content, dict):
                self.send_row(item.content, index)
            else:
                self.sender.problem(frames.PROBLEM, item.content())
        except (ImportError, ConnectionError):
            raise
        except Exception as error:
            self.sender.note(frames.BAD, complaint(error))

    def run(self) -> bytes:
        orders, size = self.orders, os.fstat(0).st_size
        file = open(0, "rb", closefd=False)
        file.seek(0)
        number = -orders.skip
        for item in items(file, size, orders.name, Allowance(size, orders.most_bytes)):
            if isinstance(item, LeftOut):
                self.sender.note(frames.LEFT_OUT, item.path)
                continue
            if number == 0 and orders.may_decline and not (isinstance(item.content, dict)
                                                           and layouts.recognise(item.content)):
                return frames.DECLINED
            if number >= 0:
                self.send_item(item, orders.index + number)
            number += 1
        return frames.END


def main() -> None:
    orders = Orders(**json.loads(sys.argv[1]))
    # Tests hold integers of many thousands of digits.
    getattr(sys, "set_int_max_str_digits", lambda _: None)(0)
    sender = Sender(open(LINK_FD, "wb", 1 << 16), orders.most_row_bytes)
    try:
        sender.note(Converter(orders, sender).run())
    except BadFile as error:
        sender.note(frames.FAILED, str(error))
    except MissingLibrary as error:
        sender.note(frames.UNAVAILABLE, str(error))
    except ImportError as error:
        sender.note(frames.UNAVAILABLE, f"it needs Python's module {error.name}. On the server, run: "
                                        "proctor runtime install python")
