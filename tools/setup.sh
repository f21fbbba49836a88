# shellcheck shell=bash
# Finds or installs what ./dev needs. Only apt installs outside the checkout.

downloads=$PWD/build-tools

fail() {
  echo "dev: $*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# Succeeds when the Debian packages are there, or could be installed.
apt_install() {
  has apt-get || return
  local package missing=() sudo=()
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  if [ "$(id -u)" != 0 ]; then
    has sudo || return
    sudo=(sudo)
  fi
  echo "dev: installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install PREFIX PACKAGE...
conda_install() {
  local prefix=$1 conda
  [ ! -f "$prefix/.complete" ] || return 0
  for conda in micromamba mamba conda; do
    has "$conda" || continue
    echo "dev: installing ${*:2} with $conda" >&2
    rm -rf "$prefix"
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "${@:2}" &&
      touch "$prefix/.complete"
    return
  done
  return 1
}

# Sets llvm_prefix, and toolchain to the flags with which CMake uses it.
set_up_llvm() {
  local v=$1 conda=$downloads/llvm$1
  local debs=("clang-$v" "clang-tidy-$v" "clang-format-$v" "lld-$v" "llvm-$v-dev"
    "libclang-$v-dev" "libclang-cpp$v-dev" "libclang-rt-$v-dev" g++ cmake ninja-build
    ccache git libgtest-dev libgmock-dev zlib1g-dev libzstd-dev libz3-dev)
  if [ ! -f "$conda/.complete" ] && [ -z "${USE_CONDA:-}" ] && apt_install "${debs[@]}"; then
    llvm_prefix=/usr/lib/llvm-$v
  elif conda_install "$conda" "clangdev=$v" "llvmdev=$v" "lld=$v" "compiler-rt=$v" \
    cmake ninja ccache gtest gmock zlib zstd-static libz3; then
    llvm_prefix=$conda
    export PATH=$PATH:$conda/bin
  else
    fail "LLVM $v is missing. Put conda or micromamba on PATH, or install: ${debs[*]}"
  fi
  use_llvm
}

use_llvm() {
  local sloppiness=pch_defines,time_macros,include_file_mtime,include_file_ctime
  # shellcheck disable=SC2034 # for ./dev
  toolchain=(-DLLVM_DIR="$llvm_prefix/lib/cmake/llvm" -DCMAKE_PREFIX_PATH="$llvm_prefix"
    -DCMAKE_C_COMPILER="$llvm_prefix/bin/clang" -DCMAKE_CXX_COMPILER="$llvm_prefix/bin/clang++"
    -DCMAKE_{EXE,MODULE}_LINKER_FLAGS=-fuse-ld=lld
    -DCMAKE_CXX_COMPILER_LAUNCHER="env;CCACHE_SLOPPINESS=$sloppiness;ccache")
}

# Like set_up_llvm, for programs that need no glibc newer than 2.28.
set_up_manylinux() {
  llvm_prefix=$downloads/manylinux
  conda_install "$llvm_prefix" "clangdev=$1" "llvmdev=$1" "lld=$1" sysroot_linux-64=2.28 \
    gxx_impl_linux-64 cmake ninja ccache zlib zstd-static ||
    fail "the wheel's toolchain comes from conda-forge. Put conda or micromamba on PATH"
  export PATH=$PATH:$llvm_prefix/bin
  set_up_python
  # conda-forge's Z3 needs a newer libstdc++ than old systems have.
  local z3=$downloads/z3
  [ -d "$z3" ] || pip install -q --disable-pip-version-check --no-deps --target "$z3" \
    --only-binary :all: --platform manylinux_2_17_x86_64 z3-solver==4.15.4.0
  use_llvm
  # Clang's default configuration there would write the prefix into the programs.
  export CFLAGS="--no-default-config --sysroot=$llvm_prefix/x86_64-conda-linux-gnu/sysroot"
  export CXXFLAGS=$CFLAGS
  toolchain+=(-DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF
    -DCUDA_TIDY_Z3_HEADERS="$z3/z3/include" -DCUDA_TIDY_Z3_LIBRARY="$z3/z3/lib/libz3.so")
}

# Puts the tools of tools/requirements.txt on PATH.
set_up_python() {
  local venv=$downloads/venv
  if ! cmp -s tools/requirements.txt "$venv/requirements.txt"; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv ||
      fail "Python 3.10 or later is missing, or its venv module is"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r tools/requirements.txt
    cp tools/requirements.txt "$venv/"
  fi
  export PATH=$venv/bin:$PATH
}

set_up_actionlint() {
  has actionlint && return
  export PATH=$PATH:$downloads/actionlint/bin
  conda_install "$downloads/actionlint" actionlint && return
  echo "dev: the workflow is not checked: neither actionlint nor conda is on PATH" >&2
  return 1
}

# Lays out NVIDIA's wheels for CUDA 12 or 13 as a toolkit in $downloads/cuda$1.
# Those for 13 include nvcc.
install_cuda() {
  local prefix=$downloads/cuda$1 wheels=$downloads/wheels part
  [ ! -d "$prefix" ] || return 0
  local toolkit='cuda-toolkit[cudart,cccl,crt,nvcc,nvvm,cublas,curand]==13.0.*'
  [ "$1" = 13 ] || toolkit='cuda-toolkit[cudart,cccl,nvcc,cublas,curand]==12.8.*'
  echo "dev: installing $toolkit" >&2
  set_up_python
  rm -rf "$wheels"
  pip install -q --disable-pip-version-check --target "$wheels" "$toolkit"
  mkdir "$wheels/merged"
  for part in "$wheels"/nvidia/cu*/; do
    cp -rlf "$part." "$wheels/merged"
  done
  ln -s lib "$wheels/merged/lib64"
  mv "$wheels/merged" "$prefix"
  rm -rf "$wheels"
}

# Puts an nvcc on PATH, for the example project and for the tests.
set_up_cuda() {
  export PATH=$PATH:${CUDA_PATH:-${CUDA_HOME:-/usr/local/cuda}}/bin
  has nvcc && return
  install_cuda 13
  export PATH=$PATH:$downloads/cuda13/bin
}

# Makes an environment in $downloads/torch that has torch, but none of the large
# libraries that it needs to run.
install_torch() {
  set_up_python
  local venv=$downloads/torch
  [ ! -f "$venv/.complete" ] || return 0
  echo "dev: installing torch" >&2
  apt_install python3-dev || true
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install -q --disable-pip-version-check --no-deps torch==2.16.0
  touch "$venv/.complete"
}

# Puts the editor and the browser that the tests drive on PATH.
set_up_viewers() {
  export PATH=$downloads/nvim/bin:$PATH
  conda_install "$downloads/nvim" 'nvim>=0.11' || has nvim ||
    fail "Neovim 0.11 is missing. Put it, conda or micromamba on PATH"
  has chromium || has google-chrome || apt_install chromium ||
    fail "a browser is missing. Put chromium or google-chrome on PATH"
}
