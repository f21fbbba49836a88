"""Follows the paths through one Python file, and gathers what they build."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from builders import BUILDERS
from expressions import FAILURES
from interpreter import Broke, Continued, Interpreter, Raised, Returned
from objects import Function, Instance, Module, Scope
from programs import Extension, Program
from sources import Source
from texts import Origin, origins_of
from values import Call

MAX_STEPS, MAX_PATHS, MAX_VARIANTS = 1_000_000, 64, 16
ENDINGS = (Raised, Returned, Broke, Continued, RecursionError, *FAILURES)


class TooLong(Exception):
    pass


class Reading:
    def __init__(self, source: Source, known: dict[Hashable, Program]) -> None:
        """Files that build one source share its program, which so has all their launches."""
        self.source, self.known = source, known
        self.programs: list[Program] = []
        self.latest: Program
        self.extensions: list[Extension] = []
        self.gaps: dict[tuple[Origin, str], None] = {}
        #: The functions that some path has entered, and the calls of builders that one has reached.
        self.entered: set[ast.AST] = set()
        self.modules: dict[Path, Module] = {}
        self.steps = self.imports = 0

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > MAX_STEPS:
            raise TooLong

    def gap(self, site: Origin, reason: str) -> None:
        if not self.imports:
            self.gaps[site, reason] = None

    def reach(self, source: Source, node: ast.expr | ast.stmt, is_known: bool) -> None:
        self.entered.add(node)
        if not is_known:
            self.gap(
                source.origin(node),
                "its CUDA source depends on what only a run can tell",
            )

    def add(self, new: Program) -> Program:
        """Gives the program that is the same as this one, if there is one."""
        key = tuple(
            (each.text, *each.flags, *filter(None, origins_of(each.text)[-99:]))
            for each in new.parts
        )
        if key in self.known:
            new = self.known[key]
        elif sum(each.site == new.site for each in self.programs) >= MAX_VARIANTS:
            self.gap(new.site, f"it builds more than {MAX_VARIANTS} different sources")
        elif not self.imports:
            self.known[key] = new
            self.programs.append(new)
        self.latest = new
        return new

    def module(self, path: Path) -> Module | None:
        """What another file builds as it is imported is reported for that file."""

        def load() -> Scope:
            # A cycle of imports ends at an empty module.
            self.modules[path].scope = ChainMap()
            self.imports += 1
            with suppress(SyntaxError, *ENDINGS):
                run = Interpreter(self, Source(str(path.resolve()), path.read_bytes()))
                run.scope["__name__"] = path.stem
                self.modules[path].scope = run.scope
                run.block(run.source.tree.body)
            self.imports -= 1
            return self.modules[path].scope

        return self.modules.setdefault(path, Module(load)) if path.is_file() else None

    def enter(self, run: Interpreter, function: Function, has_defaults: bool) -> None:
        """Calls it as code outside the file might: with unknown arguments."""
        call = Call(run, function.node, [], is_open=not has_defaults)
        if function.owner and not function.has_decorator("staticmethod", "classmethod"):
            own = Instance(function.owner)
            for name in ("__init__", "setUp", "setup_method"):
                if name != function.name and (start := function.owner.find(name, own)):
                    run.call(start, call)
            function = replace(function, bound=(own,))
        function.call(call)

    def follow(
        self, route: list[ast.AST], script: tuple[bool, ...], has_defaults: bool
    ) -> Interpreter:
        """The module runs first. The route leads through the functions that define the last one."""
        run = Interpreter(self, self.source, script)
        with suppress(*ENDINGS):
            run.block(self.source.tree.body)
        for node in route:
            with suppress(*ENDINGS):
                run.facts.clear()
                self.enter(
                    run,
                    next(each for each in reversed(run.defined) if each.node is node),
                    has_defaults,
                )
        return run

    def explore(self, route: list[ast.AST], has_defaults: bool = False) -> None:
        """Takes each unknown test both ways, though not in every combination."""
        scripts: list[tuple[bool, ...]] = [()]
        seen: set[tuple[Hashable, bool]] = set()
        for count, script in enumerate(scripts):
            if count == MAX_PATHS:
                return self.gap(
                    self.source.origin(route[-1])
                    if route and isinstance(route[-1], ast.stmt)
                    else Origin(self.source.path, 0),
                    f"its Python code has more than {MAX_PATHS} paths",
                )
            choices = self.follow(route, script, has_defaults).choices
            seen.update(choices)
            for index, (site, way) in enumerate(choices):
                if (site, not way) not in seen:
                    seen.add((site, not way))
                    scripts.append((*(each for _, each in choices[:index]), not way))

    def routes(self, node: ast.AST, outer: list[ast.AST]) -> list[list[ast.AST]]:
        found = []
        for each in ast.iter_child_nodes(node):
            is_function = isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
            found += [[*outer, each]] * is_function
            if not isinstance(each, ast.expr):
                found += self.routes(each, [*outer, each] if is_function else outer)
        return found

    def read(self) -> None:
        tree = self.source.tree
        calls = [
            (each, ast.unparse(each.func).rpartition(".")[2])
            for each in ast.walk(tree)
            if isinstance(each, ast.Call)
        ]
        called = {name for _, name in calls} | {"__init__"}
        builders = {*BUILDERS, *["Program"] * ("cuda.core" in self.source.text)}
        builds = {node for node, name in calls if name in builders}
        leading = leading_to(tree, builders | {"CUDAExtension", "CppExtension", "load"})
        routes = [each for each in self.routes(tree, []) if each[-1] in leading]
        try:
            self.explore([])
            # A function that the file calls gets its arguments there, if that reaches its builders.
            for route in sorted(
                routes, key=lambda each: getattr(each[-1], "name", "") in called
            ):
                if (
                    route[-1] not in self.entered
                    or builds.intersection(ast.walk(route[-1])) - self.entered
                ):
                    before = len(self.gaps)
                    self.explore(route)
                    if len(self.gaps) > before:
                        self.explore(route, has_defaults=True)
        except TooLong:
            self.imports = 0
            self.gap(
                Origin(self.source.path, 0), "its Python code is too long to follow"
            )
        for node, _ in calls:
            if node in builds - self.entered:
                self.gap(
                    self.source.origin(node),
                    "no path that was followed leads to its CUDA source",
                )


def leading_to(tree: ast.AST, names: set[str]) -> set[ast.AST]:
    """The definitions and assignments that use one of the names, a kernel's text, or another such."""
    uses: dict[ast.AST, tuple[set[str], set[str]]] = {}
    for node in ast.walk(tree):
        if isinstance(
            node,
            ast.FunctionDef
            | ast.AsyncFunctionDef
            | ast.ClassDef
            | ast.Assign
            | ast.AnnAssign
            | ast.alias,
        ):
            read, bound = uses[node] = (
                set(),
                {getattr(node, "asname", None) or getattr(node, "name", "")},
            )
            for each in ast.walk(node):
                if isinstance(each, ast.Constant) and "__global__" in str(each.value):
                    read.add("__global__")
                elif (
                    name := getattr(each, "id", None)
                    or getattr(each, "attr", None)
                    or isinstance(each, ast.alias)
                    and each.name
                ):
                    is_target = isinstance(
                        getattr(each, "ctx", None), ast.Store
                    ) and not hasattr(node, "name")
                    (bound if is_target else read).add(name)
    found: set[ast.AST] = set()
    names = names | {"__global__"}
    while more := [
        node for node, (read, _) in uses.items() if node not in found and read & names
    ]:
        found.update(more)
        names.update(
            name
            for node in more
            for name in uses[node][1]
            if name not in ("", "self", "__init__")
        )
    return found
