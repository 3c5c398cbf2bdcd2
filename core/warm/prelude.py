"""The Python half of a warm interpreter; shim.c is the other.

Modules are loaded once and then hidden. A job's `import` reveals exactly those that the import would have loaded,
so sys.modules and packages' attributes hold what they would after a cold start, and a file can still shadow one.
"""

import sys

# What a cold start has loaded, noted before this file's own imports add to it.
cold_modules = dict(sys.modules)
cold_finders = dict(sys.path_importer_cache)
cold_path = list(sys.path)
cold_meta_path = list(sys.meta_path)
modules = sys.modules
bootstrap = modules["_frozen_importlib"]
find_and_load = bootstrap._find_and_load
posix = modules["posix"]
# Holds Proctor's own modules, whose names start with "proctor_". A job that wants one adds it to sys.path.
OWN_DIRECTORY = "/proctor"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


hidden: "dict[str, Any]" = {}
# For each hidden module: the hidden modules that importing it loads, itself last.
loads: "dict[str, tuple[str, ...]]" = {}
# For each hidden submodule: the package, and the name under which importing it appears there.
attributes: "dict[str, tuple[Any, str]]" = {}
# The state that differs between two cold starts, made afresh when its module is revealed.
refreshers: "dict[str, Any]" = {
    "random": lambda module: module.seed(),
    "numpy.random": lambda module: module.seed(),
    "threading": lambda module: module.main_thread()._set_native_id(),
}
revealed: "set[str]" = set()
state: "dict[str, Any]" = {}


def load_and_trace(names: "list[str]") -> "dict[str, dict[str, None]]":
    """Imports the modules. Returns, for each that was loaded, those that its own code imported."""
    builtins: Any = modules["builtins"]
    real_import = builtins.__import__
    imports: "dict[str, dict[str, None]]" = {}
    loading = [""]

    def note(name: str) -> None:
        if name in modules:
            imports.setdefault(loading[-1], {})[name] = None

    def traced_load(name: str, importer: "Any") -> "Any":
        before = set(modules)
        loading.append(name)
        try:
            return find_and_load(name, importer)
        finally:
            # An extension may put modules in place without importing them.
            for added in [added for added in modules if added not in before and added not in imports]:
                note(added)
                imports.setdefault(added, {})
            loading.pop()
            note(name)

    def traced_import(name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (),
                      level: int = 0) -> "Any":
        module = real_import(name, globals, locals, fromlist, level)
        full = bootstrap._resolve_name(name, globals["__package__"], level) if level else name
        for member in [full] + [f"{full}.{member}" for member in fromlist or ()]:
            note(member)
        return module

    setattr(bootstrap, "_find_and_load", traced_load)
    builtins.__import__ = traced_import
    sys.path.append(OWN_DIRECTORY)
    for name in names:
        traced_import(name)
    sys.path.remove(OWN_DIRECTORY)
    builtins.__import__ = real_import
    return imports


def hide(imports: "dict[str, dict[str, None]]") -> None:
    for name in list(modules):
        if name not in cold_modules:
            hidden[name] = modules.pop(name)
    for name, module in hidden.items():
        found = {name}
        pending = [name]
        while pending:
            current = pending.pop()
            fresh = {current.rpartition(".")[0], *imports.get(current, ())} & hidden.keys() - found
            found |= fresh
            pending += fresh
        loads[name] = tuple(other for other in hidden if other in found)
    for name, module in hidden.items():
        package, _, member = name.rpartition(".")
        parent = hidden.get(package) or modules.get(package)
        if name not in loads.get(package, ()) and getattr(parent, "__dict__", {}).get(member) is module:
            attributes[name] = (parent, member)
            delattr(parent, member)


def shadowing_names() -> "set[str]":
    """The names that the program's own directories could provide."""
    names: "set[str]" = set()
    for directory in sys.path:
        if directory not in cold_path or directory == cold_path[0]:
            try:
                names.update([entry.partition(".")[0] for entry in posix.listdir(directory or ".")])
            except FileNotFoundError:
                pass
    return names


def reveal(name: str) -> "Any":
    """Returns the module if importing it now would load the preloaded one. None, or an error, leaves it to Python."""
    if name in revealed or sys.meta_path != cold_meta_path:
        return None
    if name.startswith("proctor_"):
        # Ours hold what they use, so the rest can stay hidden from the program that they go on to load.
        return modules.setdefault(name, hidden[name]) if OWN_DIRECTORY in sys.path else None
    wanted = loads[name]
    if sys.path != cold_path or posix.listdir(cold_path[0]) != state["only_script"]:
        if not set(cold_path) <= set(sys.path):
            return None
        shadows = shadowing_names()
        if any(other.partition(".")[0] in shadows for other in wanted):
            return None
    fresh = []
    for other in wanted:
        if other not in revealed:
            if other in modules:
                return None
            fresh.append(other)
        elif modules.get(other) is not hidden[other]:
            return None
    revealed.update(fresh)
    for other in fresh:
        modules[other] = hidden[other]
        if other in attributes:
            setattr(*attributes[other], hidden[other])
        if other in refreshers:
            refreshers[other](hidden[other])
    return hidden[name]


def exit_code_of(error: SystemExit) -> int:
    """The exit status, or -1 where Python has more to do than return a number."""
    code = error.code if type(error) is SystemExit else ""
    if code is None:
        return 0
    return code & 0xFF if isinstance(code, int) and -(2 ** 31) <= code < 2 ** 31 else -1


def is_inert(kind: type) -> bool:
    """Whether destroying an instance can have no effect outside the process."""
    for base in kind.__mro__:
        if base not in state["inert"] and ("__del__" in base.__dict__ or base.__module__ not in state["plain"]):
            return False
    return True


def is_finished(thing: "Any") -> bool:
    """For an object whose type is not inert: whether this one has nothing left to do."""
    kind = type(thing)
    if kind is state["weakref"]:
        return thing.__callback__ is None or getattr(thing.__callback__, "__name__", "") == "_destroy"
    if kind is state["generator"]:
        return thing.gi_frame is None
    return kind in state["files"] and bool(thing.closed)


def can_skip_teardown() -> bool:
    """Whether exiting at once is the same as tearing the interpreter down. If in doubt, it is not."""
    if (
        state["atexit"]._ncallbacks() != state["callbacks"]
        or state["thread"]._count()
        or sys.stdout is not state["stdout"]
        or sys.stderr is not state["stderr"]
        or "gc" in modules and "gc" not in cold_modules
        or sys.gettrace()
        or sys.getprofile()
        or not modules.keys() <= state["known"]
        or state["gc"].get_stats()[2]["collections"] != state["full_collections"]
    ):
        return False
    if "threading" in modules and getattr(modules["threading"], "_threading_atexits", None):
        return False
    things = state["gc"].get_objects()
    doubtful = {kind for kind in set(map(type, things)) - state["inert"] if not is_inert(kind)}
    if doubtful and not all([is_finished(thing) for thing in things if type(thing) in doubtful]):
        return False
    # Instances without a __dict__ need not be in the list, but their class is.
    if any([isinstance(thing, type) and "__del__" in thing.__dict__ for thing in things]):
        return False
    sys.stdout.flush()
    sys.stderr.flush()
    return True


def all_types(root: type = object) -> "set[type]":
    found = {root}
    for kind in type.__subclasses__(root):
        found |= all_types(kind)
    return found


def warm_up(script: str, names: str, import_hook: "Any") -> None:
    imports = load_and_trace(["atexit", "gc", "_thread", "_weakref", "_io"] + names.split())
    gc, io, weakref = modules["gc"], modules["_io"], modules["_weakref"]
    active = (weakref.ref, weakref.ProxyType, weakref.CallableProxyType)
    state.update(
        atexit=modules["atexit"],
        callbacks=modules["atexit"]._ncallbacks(),
        thread=modules["_thread"],
        gc=gc,
        stdout=sys.stdout,
        stderr=sys.stderr,
        known=set(modules),
        plain={"__main__", "collections", "types", "typing", "abc", "enum"},
        inert={kind for kind in all_types() if not hasattr(kind, "__del__") and not issubclass(kind, active)}
        | {io.BytesIO, io.StringIO},
        files={io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper},
        weakref=weakref.ref,
        generator=type(name for name in ()),
        only_script=[script.rpartition("/")[2]],
    )
    hide(imports)
    setattr(bootstrap, "_find_and_load", import_hook)
    sys.path_importer_cache.clear()
    sys.path_importer_cache.update(cold_finders)

    loader = modules["_frozen_importlib_external"].SourceFileLoader("__main__", script)
    vars(modules["__main__"]).update(__file__=script, __cached__=None, __loader__=loader)
    # The first compile() builds the AST's types; do that once, here.
    compile("x = 1", "<prelude>", "exec")
    # Frozen objects are never visited by a child's collector, so their pages stay shared.
    gc.collect()
    state["full_collections"] = gc.get_stats()[2]["collections"]
    gc.freeze()
