"""Plain data, as it crosses between the tests and the program.

A message is a line of JSON. None, booleans, numbers and strings stand for themselves, and any other value is
[tag, *parts]. The receiver builds values only from the fixed table below, so a subclass arrives as its base type,
without any method of its own. Pickle and marshal would let the sender choose what runs.
"""
import array
import collections
import datetime
import decimal
import fractions
import functools
import json
import os
import sys
import types
from typing import Any, Callable, Iterable

LINK_FD = 3
CHUNK_BYTES = 65536
SCALARS = frozenset({type(None), bool, int, float, str})
TYPES = {kind.__name__: kind for kind in (bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset)}
PLAIN_METHODS = frozenset(name for kind in TYPES.values() for name in dir(kind))
ARRAY_KINDS = "biufcSU"

Parts = list[Any]


def flatten(mapping: Any) -> Parts:
    return [part for item in mapping.items() for part in item]


def pairs(parts: Parts) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2]))


@functools.cache
def record_type(name: str, fields: str) -> Any:
    return collections.namedtuple(name, fields, rename=True)


def build_record(parts: Parts) -> Any:
    name, fields, *values = parts
    # A field must not pose as a method of the string or list that the tests expect.
    if any(callable(value) and field in PLAIN_METHODS for field, value in zip(fields.split(), values)):
        return tuple(values)
    return record_type(name, fields)(*values)


def build_ndarray(parts: Parts) -> Any:
    numpy = __import__("numpy")
    dtype, shape, data = parts
    if numpy.dtype(dtype).kind not in ARRAY_KINDS:
        raise ValueError(dtype)
    return numpy.frombuffer(bytearray(data), dtype).reshape(shape)


def iso_format(kind: Any) -> tuple[Callable[[Any], Parts], Callable[[Parts], Any]]:
    return lambda value: [value.isoformat()], lambda parts: kind.fromisoformat(*parts)


# How to take each type apart and put it together. The tag is its name.
CODECS: dict[type, tuple[Callable[[Any], Iterable[Any]], Callable[[Parts], Any]]] = {
    list: (list, list),
    tuple: (tuple, tuple),
    set: (list, set),
    frozenset: (list, frozenset),
    dict: (flatten, pairs),
    bytes: (lambda value: [value.hex()], lambda parts: bytes.fromhex(*parts)),
    bytearray: (lambda value: [value.hex()], lambda parts: bytearray.fromhex(*parts)),
    complex: (lambda value: [value.real, value.imag], lambda parts: complex(*parts)),
    range: (lambda value: [value.start, value.stop, value.step], lambda parts: range(*parts)),
    slice: (lambda value: [value.start, value.stop, value.step], lambda parts: slice(*parts)),
    type({}.keys()): (list, lambda parts: dict.fromkeys(parts).keys()),
    type({}.values()): (list, lambda parts: dict(enumerate(parts)).values()),
    type({}.items()): (list, lambda parts: dict(parts).items()),
    types.MappingProxyType: (flatten, pairs),
    array.array: (lambda value: [value.typecode, value.tolist()], lambda parts: array.array(*parts)),
    collections.deque: (lambda value: [list(value), value.maxlen], lambda parts: collections.deque(*parts)),
    collections.Counter: (flatten, lambda parts: collections.Counter(pairs(parts))),
    collections.OrderedDict: (flatten, lambda parts: collections.OrderedDict(pairs(parts))),
    collections.defaultdict: (
        lambda value: [value.default_factory if value.default_factory in TYPES.values() else None, dict(value)],
        lambda parts: collections.defaultdict(parts[0] if isinstance(parts[0], type) else None, parts[1])),
    collections.ChainMap: (flatten, pairs),
    collections.UserDict: (flatten, pairs),
    collections.UserList: (list, list),
    decimal.Decimal: (lambda value: [str(value)], lambda parts: decimal.Decimal(*parts)),
    fractions.Fraction: (lambda value: [value.numerator, value.denominator],
                         lambda parts: fractions.Fraction(*parts)),
    datetime.timedelta: (lambda value: [value.days, value.seconds, value.microseconds],
                         lambda parts: datetime.timedelta(*parts)),
    datetime.datetime: iso_format(datetime.datetime),
    datetime.date: iso_format(datetime.date),
    datetime.time: iso_format(datetime.time),
}
BUILDERS: dict[str, Callable[[Parts], Any]] = {
    **{kind.__name__: codec[1] for kind, codec in CODECS.items()},
    "record": build_record,
    "ndarray": build_ndarray,
    "type": lambda parts: TYPES[parts[0]],
}
SCALAR_BASES: dict[type, Callable[[Any], Any]] = {int: int.__int__, float: float.__float__, str: str.__str__}


class Link:
    """One end of the socket. Each side says what stands for an object that is not plain data."""

    def __init__(self, to_handle: Callable[[Any], int], from_handle: Callable[[int], Any]) -> None:
        self.to_handle = to_handle
        self.from_handle = from_handle

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind in CODECS:
            return self.tagged(kind.__name__, CODECS[kind][0](value))
        return self.encode_unusual(value, kind)

    def encode_unusual(self, value: Any, kind: Any) -> Any:
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(kind, (numpy.ndarray, numpy.generic)) and value.dtype.kind in ARRAY_KINDS:
            if issubclass(kind, numpy.ndarray):
                return self.tagged("ndarray", [value.dtype.str, value.shape, value.tobytes()])
            return self.encode(float(value) if value.dtype.kind == "f" else value.item())
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return self.tagged("record", [kind.__name__, " ".join(kind._fields), *value])
        if kind is type and value in TYPES.values():
            return ["type", value.__name__]
        for base in kind.__mro__:
            if base in SCALAR_BASES:
                return SCALAR_BASES[base](value)
            if base in CODECS:
                return self.tagged(base.__name__, CODECS[base][0](value))
        return ["handle", self.to_handle(value)]

    def tagged(self, tag: str, parts: Iterable[Any]) -> Parts:
        return [tag, *[part if type(part) in SCALARS else self.encode(part) for part in parts]]

    def decode(self, tree: Any) -> Any:
        if type(tree) in SCALARS:
            return tree
        tag, *parts = tree
        if tag == "handle":
            return self.from_handle(int(*parts))
        return BUILDERS[tag]([part if type(part) in SCALARS else self.decode(part) for part in parts])

    def send(self, message: Parts) -> None:
        data = to_json(message) + b"\n"
        while data:
            data = data[os.write(LINK_FD, data):]

    def receive(self) -> Any:
        """The next message, or None when the other side has gone."""
        chunks = [os.read(LINK_FD, CHUNK_BYTES)]
        # The two sides take turns, so nothing follows a message's newline.
        while chunks[-1] and not chunks[-1].endswith(b"\n"):
            chunks.append(os.read(LINK_FD, CHUNK_BYTES))
        return from_json(b"".join(chunks)) if chunks[-1] else None


ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
DECODER = json.JSONDecoder()


def without_digit_limit(convert: Callable[[Any], Any], value: Any) -> Any:
    """Python refuses to print or read a long integer, which is still a fair result."""
    try:
        return convert(value)
    except ValueError:
        limit = getattr(sys, "get_int_max_str_digits", int)()
        if not limit:
            raise
    sys.set_int_max_str_digits(0)
    try:
        return convert(value)
    finally:
        sys.set_int_max_str_digits(limit)


def to_json(tree: Any) -> bytes:
    return str.encode(without_digit_limit(ENCODER.encode, tree), errors="surrogatepass")


def from_json(text: bytes) -> Any:
    return without_digit_limit(DECODER.raw_decode, text.decode(errors="surrogatepass"))[0]
