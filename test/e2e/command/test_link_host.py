"""Faults of host code that need what a function in another file does."""

import pytest
from project import build

HEADER = """\
#include <cstdlib>
#include <vector>
#include <cuda_runtime.h>
void scale(float *io, int n);
void scale_and_wait(float *io, int n);
void scale_if(bool on_gpu, float *io, int n);
void scale_anywhere(float *io, int n);
void layer(float *io, int n);
void upload(float *device, const float *host, int n);
void pin(float *host, int n);
float *on_device(int n);
void pinned(float **out, int n);
float *either(int n);
void release(float *device);
void drop(float *device, int *references);
struct Buffer {
  explicit Buffer(int n);
  float *data;
};
void pass(Buffer &buffer);
struct Scope {
  ~Scope();
};
struct Hidden;
void open(Hidden *state);
void close(Hidden *state);
"""
LIBRARY = """\
#include "api.h"
__global__ void twice(float *io, int n) {
  if (threadIdx.x < n)
    io[threadIdx.x] *= 2;
}
bool has_gpu_memory(const void *);
void scale(float *io, int n) { twice<<<1, 64>>>(io, n); }
void scale_and_wait(float *io, int n) { scale(io, n); cudaDeviceSynchronize(); }
void scale_if(bool on_gpu, float *io, int n) { if (on_gpu) scale(io, n); }
void scale_anywhere(float *io, int n) { if (has_gpu_memory(io)) scale(io, n); }
void upload(float *device, const float *host, int n) {
  cudaMemcpy(device, host, n * sizeof(float), cudaMemcpyHostToDevice);
}
void pin(float *host, int n) { cudaHostRegister(host, n * sizeof(float), 0); }
float *on_device(int n) {
  void *made;
  if (cudaMalloc(&made, n * sizeof(float)) != cudaSuccess)
    return nullptr;
  return static_cast<float *>(made);
}
void pinned(float **out, int n) { cudaMallocHost((void **)out, n * sizeof(float)); }
float *either(int n) {
  float *made;
  if (has_gpu_memory(nullptr))
    cudaMalloc(&made, n * sizeof(float));
  else
    cudaMallocHost(&made, n * sizeof(float));
  return made;
}
void release(float *device) { if (device) cudaFree(device); }
void drop(float *device, int *references) { if (rand() == *references) release(device); }
Buffer::Buffer(int n) { cudaMalloc(&data, n * sizeof(float)); }
Scope::~Scope() { cudaDeviceSynchronize(); }
struct Hidden { float *data; };
void open(Hidden *state) { cudaMalloc(&state->data, 256); }
void close(Hidden *state) { cudaFree(state->data); }
"""
MIDDLE = '#include "api.h"\nvoid layer(float *io, int n) { scale(io, n); }\n'

HOST = "float *p = (float *)malloc(256); "
DEVICE = "float *p; cudaMalloc((void **)&p, 256); "
MANAGED = "float *p; cudaMallocManaged((void **)&p, 256); "
SPACE, FREE = "cuda-memory-space", "cuda-mismatched-free"
HAZARD, SIZE = "cuda-async-hazard", "cuda-size-mismatch"

# The check, the faulty code, and its near miss.
FAULTS = {
    "host-pointer": (SPACE, HOST + "scale(p, 64);", DEVICE + "scale(p, 64);"),
    "vector": (
        SPACE,
        "std::vector<float> v(64); scale(v.data(), 64);",
        "std::vector<float> v(64); pin(v.data(), 64); scale_and_wait(v.data(), 64);",
    ),
    "two-files-away": (SPACE, HOST + "layer(p, 64);", DEVICE + "layer(p, 64);"),
    "flag": (SPACE, HOST + "scale_if(true, p, 64);", HOST + "scale_if(false, p, 64);"),
    "unknown-test": (SPACE, HOST + "scale(p, 64);", HOST + "scale_anywhere(p, 64);"),
    "direction": (
        SPACE,
        DEVICE + "float h[64] = {}; upload(h, p, 64);",
        DEVICE + "float h[64] = {}; upload(p, h, 64);",
    ),
    "returned": (SPACE, "on_device(64)[0] = 1;", "either(64)[0] = 1;"),
    "field": (SPACE, "Buffer b(64); *b.data = 1;", "Buffer b(64); scale(b.data, 64);"),
    "no-wait": (
        HAZARD,
        MANAGED + "scale(p, 64); *out = *p;",
        MANAGED + "scale_and_wait(p, 64); *out = *p;",
    ),
    "destructor-waits": (
        HAZARD,
        "float *p; pinned(&p, 64); scale(p, 64); *out = *p;",
        "float *p; pinned(&p, 64); { Scope s; scale(p, 64); } *out = *p;",
    ),
    "wrong-release": (
        FREE,
        "float *p; pinned(&p, 64); cudaFree(p);",
        "float *p; pinned(&p, 64); cudaFreeHost(p); close((Hidden *)out);",
    ),
    "field-that-the-caller-cannot-name": (
        HAZARD,
        MANAGED + "open((Hidden *)out); scale(p, 64); *p = 1; close((Hidden *)out);",
        "Buffer b(64); pass(b);",
    ),
    "second-release": (
        FREE,
        DEVICE + "release(p); cudaFree(p);",
        DEVICE + "int count = 2; drop(p, &count); cudaFree(p);",
    ),
    "use-after-release": (
        FREE,
        DEVICE + "cudaFree(p); scale(p, 64);",
        DEVICE + "scale(p, 64); cudaFree(p);",
    ),
    "overrun": (
        SIZE,
        DEVICE + "upload(p, out, 65);",
        DEVICE + "upload(p, out, 64);",
    ),
}


def program(project, app, body):
    build(
        project,
        {
            "api.h": HEADER,
            "library.cu": LIBRARY,
            "middle.cu": MIDDLE,
            app: f'#include "api.h"\n{body}',
        },
    )


def function(name, code):
    return f"void {name}(float *out) {{ {code} }}\n"


@pytest.mark.parametrize("check, faulty, sound", FAULTS.values(), ids=FAULTS)
def test_a_fault_and_its_near_miss(project, check, faulty, sound):
    program(project, "app.cu", function("faulty", faulty) + function("sound", sound))
    run = project.lint()
    assert run.findings == [f"app.cu:2:{check}"]
    assert "\nlibrary.cu:" in run.out


def test_a_file_alone_has_no_finding(project):
    program(project, "app.cu", function("faulty", HOST + "scale(p, 64);"))
    assert project.lint("--no-link", status=0).findings == []


def test_through_a_helper_of_a_plain_file(project):
    build(
        project,
        {
            "library.cu": LIBRARY,
            "api.h": HEADER,
            "app.cpp": "void scale(float *io, int n);\n"
            "static void step(float *io) { scale(io, 64); }\n"
            "int main() { float *p = new float[64]; step(p); }\n",
        },
    )
    run = project.lint()
    assert run.findings == [f"app.cpp:3:{SPACE}"]
    assert "library.cu:7:32: note: that happens here" in run.out


def test_sound_calls_are_not_parsed_again(project):
    sound = DEVICE + "upload(p, out, 64); cudaFree(p);"
    program(project, "app.cu", function("sound", sound))
    assert "again" not in project.lint("--verbose", status=0).err
    program(project, "app.cu", function("faulty", HOST + "scale(p, 64);"))
    assert "again" in project.lint("--verbose").err
