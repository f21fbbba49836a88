"""An extension with PyTorch's real headers. `./dev torch` runs these.

They are apart from the other tests because torch is a large download.
"""

import json

import pytest
from delivery import BUILD, CUDA_TIDY, commit_all, run, write
from lsp import Client

REVERSE = """\
#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>

template <class T> __global__ void reverse(T *data) {
  __shared__ float staged[128];
  staged[threadIdx.x] = static_cast<float>(data[threadIdx.x]);
  data[threadIdx.x] = staged[127 - threadIdx.x];
}

void reverse_tensor(torch::Tensor data) {
  TORCH_CHECK(data.is_cuda(), "needs a CUDA tensor");
  const c10::cuda::CUDAGuard guard(data.device());
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(data.scalar_type(), "reverse", [&] {
    reverse<<<1, 128, 0, at::cuda::getCurrentCUDAStream()>>>(data.data_ptr<scalar_t>());
  });
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("reverse", &reverse_tensor); }
"""
MENDED = REVERSE.replace(
    "  data[threadIdx.x] =", "  __syncthreads();\n  data[threadIdx.x] ="
)
# Code before the include, and torch through a header of the project.
LATE = """\
#include <cuda_fp16.h>
#define WIDTH 32
__global__ void fill(half *out) { out[threadIdx.x] = __float2half(WIDTH); }
#include "ops.h"
void start(at::Tensor out, cudaStream_t stream) {
  fill<<<1, WIDTH, 0, stream>>>(static_cast<half *>(out.data_ptr()));
}
"""


@pytest.fixture
def extension(tmp_path):
    ops = "#pragma once\n#include <torch/extension.h>\n"
    write(
        tmp_path,
        {"csrc/reverse.cu": REVERSE, "csrc/late.cu": LATE, "include/ops.h": ops},
    )
    commit_all(tmp_path)
    return tmp_path


def test_the_command_finds_the_race_and_then_its_mending(extension):
    report = json.loads(run(CUDA_TIDY, "--output-format=json", cwd=extension, status=1))
    assert [each["check"] for each in report["findings"]] == ["cuda-shared-race"]
    assert report["failures"] == report["gaps"] == []
    write(extension, {"csrc/reverse.cu": MENDED})
    assert run(CUDA_TIDY, "--strict", cwd=extension) == ""


def test_the_editor_finds_the_race_and_no_error(extension):
    editor = Client(BUILD / "bin/cuda-tidy-clangd", extension)
    found = editor.open(extension / "csrc/reverse.cu")
    editor.close()
    assert [each["code"] for each in found] == ["cuda-shared-race"]


SCALE = """\
#include <torch/extension.h>
__global__ void fill(float *out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i TEST n) out[i] = 1;
}
torch::Tensor ones(int rows, int columns, cudaStream_t stream) {
  auto out = torch::empty({rows, columns}, torch::kCUDA);
  const int n = rows * columns;
  fill<<<(n + 127) / 128, 128, 0, stream>>>(out.data_ptr<float>(), n);
  return out;
}
"""


@pytest.mark.parametrize(("test", "found"), [("<", []), ("<=", ["cuda-out-of-bounds"])])
def test_a_factory_gives_the_size_of_a_tensor(tmp_path, test, found):
    write(tmp_path, {"fill.cu": SCALE.replace("TEST", test)})
    arguments = ["--output-format=json", "--checks=cuda-out-of-bounds"]
    output = run(CUDA_TIDY, *arguments, cwd=tmp_path, status=len(found))
    assert [each["check"] for each in json.loads(output)["findings"]] == found


SIZES = """\
#include <torch/extension.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>
using Matrix = torch::PackedTensorAccessor32<float, 2, torch::RestrictPtrTraits>;

__global__ void by_accessor(Matrix m) {
  for (int c = threadIdx.x; c < m.size(1) + EXCESS; c += 64) m[blockIdx.x][c] = 0;
}
template <class T> __global__ void dispatched(T *out, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n + EXCESS) out[i] = 0;
}
__global__ void viewed(float *rows, int width) {
  for (int c = threadIdx.x; c < width + EXCESS; c += 64) rows[blockIdx.x * width + c] = 0;
}
__global__ void of_stable(float *out, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n + EXCESS) out[i] = 0;
}
void run(torch::Tensor x, torch::Tensor y, torch::stable::Tensor z) {
  by_accessor<<<x.size(0), 64>>>(x.packed_accessor32<float, 2, torch::RestrictPtrTraits>());
  auto out = torch::empty_like(y);
  AT_DISPATCH_FLOATING_TYPES(y.scalar_type(), "run", [&] {
    dispatched<<<(y.numel() + 63) / 64, 64>>>(out.data_ptr<scalar_t>(), y.numel());
  });
  auto rows = y.view({-1, y.size(-1)});
  viewed<<<rows.size(0), 64>>>(rows.data_ptr<float>(), rows.size(1));
  of_stable<<<(z.numel() + 63) / 64, 64>>>(z.mutable_data_ptr<float>(), z.numel());
}
"""


@pytest.mark.parametrize("excess", [0, 1])
def test_tensors_have_extents(tmp_path, excess):
    write(tmp_path, {"a.cu": SIZES.replace("EXCESS", str(excess))})
    arguments = ["--output-format=json", "--checks=-*,cuda-out-of-bounds"]
    report = json.loads(run(CUDA_TIDY, *arguments, cwd=tmp_path, status=excess))
    assert [each["verdicts"]["bounds"] for each in report["kernels"]] == [
        "fault" if excess else "proved"
    ] * 4


HOST = """\
#include <torch/types.h>
__global__ void add(float *out) { out[threadIdx.x] += 1; }
void omits(torch::Tensor x) { add<<<1, 32>>>(x.data_ptr<float>()); }
"""
SIDES = """\
#include <torch/types.h>
#include <c10/cuda/CUDAStream.h>
#define ON_GPU(x) add<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>())
__global__ void add(float *out) { out[threadIdx.x] += 1; }
void asks(torch::Tensor x) {
  add<<<1, 32, 0, c10::cuda::getDefaultCUDAStream()>>>(x.data_ptr<float>()); // stream-mismatch
}
void fresh(torch::Tensor x) {
  auto left = torch::empty_like(x), zeros = torch::zeros_like(x), cleared = torch::empty_like(x);
  TORCH_CHECK(left.scalar_type() == torch::kFloat);
  cleared.zero_();
  ON_GPU(left); // uninitialized-global
  ON_GPU(zeros);
  ON_GPU(cleared);
}
float sides(torch::Tensor x, torch::Tensor any) {
  TORCH_CHECK(x.device().is_cuda());
  const auto options = torch::TensorOptions().dtype(torch::kFloat);
  auto host = torch::zeros({32}, options), pinned = torch::zeros({32}, options.pinned_memory(true));
  ON_GPU(host); // memory-space
  ON_GPU(pinned);
  const float sum = any.is_cuda() ? 0 : *any.data_ptr<float>();
  return sum + *x.data_ptr<float>(); // memory-space
}
"""


def test_tensors_have_a_side_a_stream_and_contents(tmp_path):
    write(tmp_path, {"a.cu": SIDES})
    arguments = ["--output-format=json", "--checks=-cuda-out-of-bounds"]
    report = json.loads(run(CUDA_TIDY, *arguments, cwd=tmp_path, status=1))
    assert [(each["line"], each["check"]) for each in report["findings"]] == [
        (number, "cuda-" + line.split("// ")[1])
        for number, line in enumerate(SIDES.splitlines(), 1)
        if "// " in line
    ]


def test_the_fix_passes_the_current_stream(tmp_path):
    write(tmp_path, {"a.cu": HOST, "b.cu": SIDES.split("void fresh")[0]})
    run(CUDA_TIDY, "--fix-notes", cwd=tmp_path)
    assert (
        "<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>"
        in (tmp_path / "a.cu").read_text()
    )
    assert "getDefault" not in (tmp_path / "b.cu").read_text()
    assert run(CUDA_TIDY, "--strict", cwd=tmp_path) == ""


INLINE = """\
import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

source = '''
__global__ void shift(float *x, const float *bias, int channels, int area) {
  for (int i = threadIdx.x; i < area; i += blockDim.x)
    x[blockIdx.x * area + i] += bias[blockIdx.x % channels];
}
void add(torch::Tensor x, torch::Tensor bias) {
  shift<<<x.size(0) * x.size(1), 128>>>(x.data_ptr<float>(), bias.data_ptr<float>(), x.size(1), x.size(2) * x.size(3));
}
'''
ops = load_inline("ops", "void add(torch::Tensor x, torch::Tensor bias);", source, ["add"])

class Model(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.convolve = nn.Conv2d(inputs, outputs, 3)
        self.bias = nn.Parameter(torch.zeros(SIZE))

    def forward(self, x):
        ops.add(self.convolve(x).contiguous(), self.bias)

Model(3, 16).cuda()(torch.rand(2, 3, 32, 32))
"""


@pytest.mark.parametrize(("size", "status"), [("outputs", 0), ("inputs", 1)])
def test_load_inline_with_the_shapes_that_python_gives(tmp_path, size, status):
    write(tmp_path, {"a.py": INLINE.replace("SIZE", size)})
    output = run(CUDA_TIDY, "a.py", "--fail-on=fault", cwd=tmp_path, status=status)
    assert ("a.py:8:33: warning: this reads past the end" in output) == status
