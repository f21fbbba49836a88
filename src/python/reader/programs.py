"""What the reader finds: programs with their launches, and the flags of extensions."""

from __future__ import annotations

from dataclasses import dataclass, field

from texts import Origin, Text


@dataclass
class Part:
    """One file that a builder compiles."""

    #: "cu" or "cpp".
    suffix: str
    text: str
    flags: list[str]
    #: The C++ for each launch from Python: by its place, its kernel or function, and its text.
    launchers: dict[tuple[Origin, str, str], Text] = field(default_factory=dict)
    #: The kernels and functions of which a call tells something, and those with a call that
    #: is not followed. Only the first need launchers, and the second must stay open to any caller.
    described: set[str] = field(default_factory=set)
    unfollowed: set[str] = field(default_factory=set)


@dataclass
class Program:
    #: The package whose headers it gets: "torch", "cupy", "pycuda", or none.
    package: str
    site: Origin
    parts: list[Part]
    #: Those that are given as text, by name.
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Extension:
    """A `CUDAExtension`, or a call of `load`. Its paths are absolute."""

    sources: list[str]
    #: Whether it has more sources, which could not be worked out.
    is_open: bool
    cuda_flags: list[str]
    host_flags: list[str]
