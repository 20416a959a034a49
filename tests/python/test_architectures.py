"""The kernels compile for every card that is supported. None of them runs here."""

import os
import re
import shutil
import struct
import subprocess
import zipfile

import pytest
from support import ROOT, succeed

ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "CUDAARCHS")}
PTX, CUBIN = 1, 2


def images_of(module):
    """The kind and the architecture of each source's images. Not every toolkit comes with cuobjdump."""
    for header in re.finditer(rb"\x50\xed\x55\xba\x01\x00\x10\x00(.{8})", module, re.DOTALL):
        images, at = set(), header.end()
        while at < header.end() + int.from_bytes(header[1], "little"):
            kind, header_bytes, image_bytes, architecture = struct.unpack_from("<H2xIQ12xI", module, at)
            images.add((kind, architecture))
            at += header_bytes + image_bytes
        yield images


def test_the_cuda_wheel_adds_one_module_with_code_for_each_generation(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    succeed(ROOT / "run", "wheel", "--cuda", tmp_path, env=ENVIRONMENT)
    (wheel,) = tmp_path.glob("truestep_cuda-*-py3-none-manylinux_2_28_*.whl")
    (module,) = (name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name and name[-1] != "/")
    assert module == "truestep/lib/truestep/cuda.so"
    fat_binaries = list(images_of(zipfile.ZipFile(wheel).read(module)))
    assert len(fat_binaries) > 50
    for images in fat_binaries:
        assert images >= {(CUBIN, 75), (CUBIN, 80), (CUBIN, 90), (CUBIN, 100), (CUBIN, 120)}
        assert {architecture for kind, architecture in images if kind == PTX} == {120}


def test_hip_compiles_for_three_generations_against_a_runtime_that_knows_gfx942():
    succeed(ROOT / "run", "build", "hip")
    build = ROOT / "build/all-cards"
    succeed(
        "cmake", "-S", ROOT, "-B", build, "-GNinja", "-DTRUESTEP_CUDA=OFF", "-DTRUESTEP_HIP=ON", "-DTRUESTEP_WERROR=ON"
    )
    succeed("cmake", "--build", build, "--target", "hip", "-j", os.cpu_count())
    module = build / "lib/truestep/hip.so"
    targets = set(re.findall(rb"amdgcn-amd-amdhsa--(gfx\w+)", module.read_bytes()))
    assert targets == {b"gfx90a", b"gfx942", b"gfx950"}
    runtime = re.search(r"libamdhip64\S+ => (\S+)", subprocess.check_output(["ldd", module], text=True))[1]
    with open(runtime, "rb") as library:
        assert b"gfx942" in library.read()
