"""The tests' half of the isolated guard. No code of the program's runs here, and all that it sends is suspect."""
import collections
import sys
import types
from typing import Any, Callable, NoReturn, Optional

from . import process, wire
from .suite import BUILTINS, Suite

EXCEPTIONS = {name: kind for name, kind in BUILTINS.items() if isinstance(kind, type) and issubclass(kind, Exception)}


class NotPlain(TypeError):
    """The tests tried to send an object of their own."""


class Handle:
    """Stands for a function, class or other object that stays with the program.

    The tests can call it, read it and iterate over it, which tells them no more than plain data could. It equals
    no plain value and does no arithmetic with one, since that would show the program what is expected.
    """

    __slots__ = ("_peer", "_number", "_name", "_constructed", "_intended", "_takes_arguments")
    _peer: "Peer"
    _number: int
    _name: str  # by which the tests looked it up
    _constructed: bool  # the tests made it, by calling a name in CapWords
    _intended: bool  # the tests named or made it, so it is no stand-in for a result that should be plain data
    _takes_arguments: bool

    def __init__(self, peer: "Peer", number: int) -> None:
        self._peer, self._number, self._name = peer, number, ""
        self._constructed, self._intended, self._takes_arguments = False, False, True

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if (arguments or keywords) and not self._takes_arguments:
            raise TypeError("the tests expect plain data, but the program returned an object of its own")
        result = self._peer.ask("call", self, *arguments, **keywords)
        if isinstance(result, Handle) and self._name[:1].isupper() and "_" not in self._name:
            result._constructed = result._intended = True
        return result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__name__":
            raise AttributeError(name)
        value = self._peer.ask("getattr", self, name)
        if isinstance(value, Handle):
            value._intended = self._intended
            # Not `f(x).startswith("expected")`.
            value._takes_arguments = self._intended or name not in wire.PLAIN_METHODS
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Handle.__slots__:
            object.__setattr__(self, name, value)
        else:
            self._peer.ask("setattr", self, name, value)

    def __contains__(self, item: Any) -> bool:
        if self._constructed:
            return bool(self._peer.ask("contains", self, item))
        return any(each == item for each in self)

    def __instancecheck__(self, value: Any) -> bool:
        return bool(self._peer.ask("isinstance", value, self))

    def __hash__(self) -> int:
        return self._number

    def __iter__(self) -> Any:
        return self._peer.ask("iter", self)


def forwarded(operation: str) -> Callable[..., Any]:
    return lambda self, *arguments: self._peer.ask(operation, self, *arguments)


def between_handles(operation: str) -> Callable[[Handle, Any], Any]:
    def method(self: Handle, other: Any) -> Any:
        if isinstance(other, Handle) or (operation == "mul" and self._constructed):
            return self._peer.ask(operation, self, other)
        return NotImplemented
    return method


for _operation in "bool len next str repr neg abs getitem setitem delitem".split():
    setattr(Handle, f"__{_operation}__", forwarded(_operation))
for _operation in "eq lt le gt ge add sub mul truediv floordiv mod matmul".split():
    setattr(Handle, f"__{_operation}__", between_handles(_operation))


def overwrite(target: Any, value: Any) -> None:
    """Repeats on the tests' own argument what the program did to its copy."""
    if isinstance(target, (dict, set)):
        target.clear()
        target.update(value)
    elif isinstance(target, collections.deque):
        target.clear()
        target.extend(value)
    else:
        target[:] = value


class Peer:
    """The program, as the tests see it. program.Server describes the messages."""

    def __init__(self) -> None:
        self.link = wire.Link(self.number_of, lambda number: Handle(self, number))
        self.used = False

    @staticmethod
    def number_of(value: Any) -> int:
        if not isinstance(value, Handle):
            raise NotPlain(f"a {type(value).__name__} cannot be given to an object that the program returned")
        return value._number

    @staticmethod
    def lost(why: str) -> NoReturn:
        process.finish(process.PROGRAM_LOST, f"The program {why} before the tests had finished.\n")

    def ask(self, operation: str, /, *positional: Any, **keywords: Any) -> Any:
        arguments = [*positional, *keywords.values()]
        try:
            request = [operation, [self.link.encode(argument) for argument in arguments], list(keywords)]
        except NotPlain:
            # Whatever the program sent can be sent back, so this object is of the tests' own making. But the
            # program must not win the weaker guard by returning a handle, as for `f(x).astype(np.int8)`.
            if any(isinstance(argument, Handle) and argument._intended for argument in arguments):
                process.finish(process.NEEDS_ONE_PROCESS)
            raise
        self.used = True
        # A lost program must never look like an exception, which the tests might be hoping for.
        try:
            self.link.send(request)
            reply = self.link.receive()
            if reply is None:
                self.lost("ended")
            if reply[0] == "returned":
                return self.returned(arguments, *reply[1:])
            error = self.raised(operation, *reply[1:])
        except ConnectionError:
            self.lost("ended")
        except Exception:
            self.lost("sent something that is not plain data")
        raise error

    def returned(self, arguments: list[Any], value: Any, changed: list[Any], same: Optional[int]) -> Any:
        for index, tree in changed:
            overwrite(arguments[index], self.link.decode(tree))
        return self.link.decode(value) if same is None else arguments[same]

    def raised(self, operation: str, name: str, arguments: Any, program_traceback: str) -> Exception:
        kind: Any = Exception if name == "ExceptionGroup" else EXCEPTIONS[name]
        # It would quietly end a loop of the tests', such as all(map(check, cases)).
        if kind is StopIteration and operation != "next":
            kind = RuntimeError
        error: Exception = kind.__new__(kind)
        error.args = tuple(self.link.decode(arguments))
        setattr(error, "program_traceback", str(program_traceback))
        return error


class Names(dict[str, Any]):
    """The tests' built-ins: where Python looks last, and so where a name turns out to be the program's."""

    def __init__(self, suite: Suite, peer: Peer) -> None:
        super().__init__(BUILTINS)
        self.suite, self.peer = suite, peer

    def __missing__(self, name: str) -> Any:
        value = self.suite.module_named(name) or self.from_program(name)
        # A variable is read anew each time, since a call may have changed it.
        if isinstance(value, (Handle, types.ModuleType)):
            self[name] = value
        return value

    def from_program(self, name: str) -> Any:
        try:
            value = self.peer.ask("lookup", name)
        except Exception:
            raise KeyError(name) from None
        if isinstance(value, Handle):
            value._name, value._intended = name, True
        return value

    def attribute(self, name: str) -> Any:
        """For `from solution import name`."""
        try:
            if not name.startswith("__"):
                return self.from_program(name)
        except KeyError:
            pass
        raise AttributeError(name)


def examine() -> None:
    function, helpers, tests = process.read_fields()
    peer = Peer()
    try:
        suite = Suite(function, helpers, tests)
        names = suite.scope["__builtins__"] = Names(suite, peer)
        suite.run_helpers()
    except Exception as error:
        # Helpers that lean on a name of the program's have failed through its fault.
        process.finish(process.RAISED if peer.used else process.TESTS_BROKEN, process.describe(error))
    if suite.needs_one_process():
        process.finish(process.NEEDS_ONE_PROCESS)
    names.pop(suite.function or suite.redefined_builtin() or "", None)
    sys.modules["solution"] = types.ModuleType("solution")
    setattr(sys.modules["solution"], "__getattr__", names.attribute)

    status, message = suite.run(suite.scope)
    if status == process.PASSED and not peer.used and suite.defines_functions():
        process.finish(process.TESTS_BROKEN, "The tests never use the program: do they call what they define?\n")
    process.finish(status, message)
