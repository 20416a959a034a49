"""The archive and FetchContent, used from another folder. The git URL gives the last commit."""

import os
import subprocess
import tarfile

import pytest
import truestep
from support import ROOT, code_blocks, succeed

VERIFY = ["verify", "hand", "--variant", "cholesky/serial"]

USERS_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(mine CXX)
enable_testing()
{}
add_test(NAME mine COMMAND truestep::truestep verify hand --variant cholesky/mine --device emu32)
"""


def test_an_archive_runs_where_it_is_unpacked(tmp_path):
    build = (truestep.prefix / "bin").resolve().parent
    succeed("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    with tarfile.open(next(tmp_path.glob("truestep-*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "déballé ici")
    (program,) = tmp_path.glob("déballé ici/*/bin/truestep")
    succeed(program, *VERIFY, ROOT / "tests/formats/1/cases/drop.xml", cwd="/", env={})


def test_a_project_fetches_it_and_a_variant_is_one_new_file(tmp_path):
    (fetch,) = code_blocks("docs/installing.md", "cmake")
    commit = succeed("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    fetch = fetch.replace("GIT_TAG main", f"GIT_TAG {commit}").replace("URL_OF_TRUESTEP", ROOT.as_uri())
    (tmp_path / "CMakeLists.txt").write_text(USERS_PROJECT.format(fetch))
    build = tmp_path / "build"
    succeed("cmake", "-S", tmp_path, "-B", build, "-GNinja", "-DTRUESTEP_CUDA=OFF", "-DTRUESTEP_HIP=OFF")
    variant = code_blocks("docs/extending.md", "cpp")[0]
    (build / "_deps/truestep-src/gpu/cholesky/mine.cpp").write_text(variant)
    succeed("cmake", "--build", build, "-j", os.cpu_count())
    assert "0 tests failed out of 1" in succeed("ctest", "--test-dir", build, "--output-on-failure")
    program = build / "_deps/truestep-build/bin/truestep"
    succeed(program, "baseline", "--update", "--variant", "cholesky/mine", cwd="/")
    assert "baseline" in succeed(program, "verify", "--variant", "cholesky/mine", cwd="/")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="aarch64 always has FMA")
def test_a_processor_without_fma_is_no_fault_of_a_kernel():
    def verify(processor):
        command = ["qemu-x86_64", "-cpu", processor, ROOT / "build/bin/truestep", "verify", "conditioned_n16"]
        return subprocess.run([*command, "--variant", "cholesky/fast"], capture_output=True, text=True)

    assert verify("Haswell").returncode == 0
    refused = verify("Nehalem")
    assert refused.returncode == 3 and "FMA, which this one lacks" in refused.stderr
