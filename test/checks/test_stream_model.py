"""Holds the host checks to a plain model of streams and events, both ways.

The model follows the runtime's manual. It keeps, for each stream, each event and the
host, the set of all work that comes before it.
"""

import os
import random
from collections import defaultdict

import pytest
from marked import found, lint

FUNCTIONS = 150
HEAD = """\
// checks: async-hazard,event-misuse
// flags: -arch=sm_90 {flags}
__global__ void put(float *p) {{ p[threadIdx.x] = 1; }}
__global__ void get(const float *p) {{ if (p[threadIdx.x] < 0) __trap(); }}
"""
SETUP = """\
  cudaStream_t s[3], aside[2]; cudaEvent_t e[3]; float *a, *b, *c, sum = 0;
  for (int i = 0; i < 3; ++i) { cudaStreamCreate(&s[i]); cudaEventCreate(&e[i]); }
  cudaStreamCreateWithFlags(&aside[0], cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&aside[1], cudaStreamNonBlocking);
  cudaMalloc(&a, 128); cudaMallocHost(&b, 128); cudaMallocManaged(&c, 128);
  for (int i = 0; i < 3; ++i) cudaEventRecord(e[i], s[i]);
  cudaDeviceSynchronize();"""
TEXT = {
    "put": "put<<<1, 32, 0, {stream}>>>({buffer});",
    "get": "get<<<1, 32, 0, {stream}>>>({buffer});",
    "fill": "cudaMemsetAsync({buffer}, 0, 128, {stream});",
    "record": "cudaEventRecord({event}, {stream});",
    "join": "cudaStreamWaitEvent({stream}, {event});",
    "wait for stream": "cudaStreamSynchronize({stream});",
    "wait for event": "cudaEventSynchronize({event});",
    "wait": "cudaDeviceSynchronize();",
    "read": "sum += {host}[0];",
    "write": "{host}[0] = 1;",
}
WEIGHTS = [3, 3, 1, 5, 5, 3, 2, 1, 1, 1]
STREAMS = ["s[0]", "s[1]", "aside[0]", "aside[1]", "0", "cudaStreamLegacy"]


def step(rng, in_loop):
    return rng.choices(list(TEXT), WEIGHTS)[0], {
        "stream": rng.choice(STREAMS + ["s[i]", "aside[i % 2]"] * 2 * in_loop),
        "event": rng.choice(["e[0]", "e[1]"] + ["e[i]"] * in_loop),
        "buffer": rng.choice("abc"),
        "host": rng.choice("bc"),
    }


class Model:
    def __init__(self, per_thread):
        self.default = "cudaStreamPerThread" if per_thread else "cudaStreamLegacy"
        self.before = defaultdict(set)
        self.work = []
        self.races = []
        self.unused = defaultdict(list)
        self.lost = set()

    def ahead_of(self, stream):
        """What an action in a stream waits for."""
        blocking = [f"s[{i}]" for i in range(3)] + ["cudaStreamPerThread"]
        others = ["cudaStreamLegacy"] if stream in blocking else []
        others += blocking if stream == "cudaStreamLegacy" else []
        return set().union(*(self.before[each] for each in ["host", stream, *others]))

    def touch(self, line, buffer, writes, known):
        for number, (other, wrote) in enumerate(self.work):
            if other == buffer and (writes or wrote) and number not in known:
                self.races.append(line)

    def use(self, event, known):
        """A record is lost if the event's next use does not come after it."""
        marks = self.unused.pop(event, [])
        for (number, _), (_, line) in zip(marks, marks[1:], strict=False):
            if number not in known | self.before[event]:
                self.lost.add(line)

    def run(self, line, kind, stream, event, buffer, host):
        stream = self.default if stream == "0" else stream
        if kind in ("put", "get", "fill", "record", "join"):
            self.before[stream] = self.ahead_of(stream)
        if kind in ("put", "get", "fill"):
            self.touch(line, buffer, kind != "get", self.before[stream])
            self.before[stream].add(len(self.work))
            self.work.append((buffer, kind != "get"))
        elif kind == "record":
            self.unused[event].append((len(self.work), line))
            self.before[stream].add(len(self.work))
            self.work.append((None, False))
            self.before[event] = set(self.before[stream])
        elif kind == "join":
            self.use(event, self.before[stream])
            self.before[stream] |= self.before[event]
        elif kind == "wait for event":
            self.use(event, self.before["host"])
            self.before["host"] |= self.before[event]
        elif kind == "wait for stream":
            is_legacy = stream == "cudaStreamLegacy"
            self.before["host"] |= (
                self.ahead_of(stream) if is_legacy else self.before[stream]
            )
        elif kind == "wait":
            self.before["host"] = set(range(len(self.work)))
        else:
            self.touch(line, host, kind == "write", self.before["host"])


def add_function(rng, lines, model):
    lines += [f"float f{len(lines)}() {{", *SETUP.splitlines()]
    for _ in range(rng.randint(2, 7)):
        rounds = rng.choice([0, 0, 0, 2, 3])
        body = [step(rng, rounds > 0) for _ in range(rng.randint(1, 3))]
        lines += [f"  for (int i = 0; i < {rounds}; ++i) {{" if rounds else "  {"]
        first = len(lines) + 1
        lines += ["    " + TEXT[kind].format(**names) for kind, names in body] + ["  }"]
        for i in range(rounds or 1):
            for line, (kind, names) in enumerate(body, first):
                now = {
                    role: name.replace("i % 2", str(i % 2)).replace("[i]", f"[{i}]")
                    for role, name in names.items()
                }
                model.run(line, kind, **now)
    lines += ["  return sum;", "}"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "4"))))
def test_findings_are_those_of_the_model(seed, tmp_path):
    rng = random.Random(seed)
    per_thread = seed % 2 == 1
    lines = HEAD.format(flags="--default-stream per-thread" * per_thread).splitlines()
    functions = []
    for _ in range(FUNCTIONS):
        model, first = Model(per_thread), len(lines)
        add_function(rng, lines, model)
        functions.append((range(first, len(lines) + 1), model))
    source = tmp_path / "streams.cu"
    source.write_text("\n".join(lines) + "\n")
    findings = found(lint(source).stdout)
    for span, model in functions:
        text = "\n".join(f"{n} {lines[n - 1]}" for n in span[1:])
        races, lost = (
            {line for line, check in findings if line in span and check == name}
            for name in ("async-hazard", "event-misuse")
        )
        # One finding stands for the later ones that the same wait would mend.
        assert set(model.races[:1]) <= races <= set(model.races), text
        assert lost <= model.lost and bool(lost) == bool(model.lost), text
    racy = sum(bool(model.races) for _, model in functions)
    assert FUNCTIONS // 5 < racy < FUNCTIONS * 4 // 5
    assert any(model.lost for _, model in functions)
