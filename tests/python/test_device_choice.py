"""`--device auto` on machines with cards that do not work, played by a module that stands in for the CUDA one.

test_cards.py has the real modules on a stand-in for their runtime, where they are built.
"""

import os
import shutil
import subprocess

import pytest
import truestep
from support import ROOT, succeed

MODULE = r"""
#include <stdlib.h>
#include <string.h>
#include "truestep/abi.h"

static const char* count_devices(int32_t* count) {
  if (strcmp(getenv("CARDS"), "crash") == 0) abort();
  *count = strlen(getenv("CARDS"));
  return strcmp(getenv("CARDS"), "old") == 0 ? "the driver is too old" : NULL;
}
static const char* describe(int32_t index, truestep_device* device) {
  strcpy(device->name, "Stand-in");
  return NULL;
}
static const char* open_device(int32_t index, truestep_device* device) {
  return getenv("CARDS")[index] == '+' ? NULL : "the card is busy";
}
static void close_device(void* stream) {}
static const truestep_runtime runtime = {
    .count_devices = count_devices, .open = open_device, .close = close_device, .describe = describe};
static const truestep_module module = {
    .struct_size = sizeof module, .abi_version = TRUESTEP_ABI_VERSION, .device_kind = "cuda", .runtime = &runtime};
const truestep_module* truestep_get_module(void) { return &module; }
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("installation")
    (root / "bin").mkdir()
    (modules := root / "lib/truestep").mkdir(parents=True)
    shutil.copy(truestep.prefix / "bin/truestep", root / "bin")
    (root / "share").symlink_to(truestep.prefix / "share")
    (modules / "emulator.so").symlink_to(truestep.prefix / "lib/truestep/emulator.so")
    (modules / "hip.so").write_text("as if its runtime were missing")
    (root / "cuda.c").write_text(MODULE)
    succeed(
        os.environ.get("CC", "cc"),
        "-shared",
        "-fPIC",
        "-I",
        ROOT / "include",
        root / "cuda.c",
        "-o",
        modules / "cuda.so",
    )

    def run(cards, line):
        command = [root / "bin/truestep", *line.split()]
        environment = os.environ | {"CARDS": cards, "TRUESTEP_REQUIRE_GPU": "", "CTEST_RESOURCE_GROUP_0_GPUS": ""}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


VERIFY = "verify borders_n4 --variant cholesky/serial"


@pytest.mark.parametrize(("cards", "cause"), [("-", "busy"), ("-+", "busy"), ("old", "too old"), ("crash", "crashed")])
def test_a_card_that_fails_is_not_replaced_by_the_emulator(run, cards, cause):
    done = run(cards, VERIFY)
    assert done.returncode == 3 and cause in done.stderr and "not present" not in done.stderr, done.stderr
    assert run(cards, f"{VERIFY} --device emu32").returncode == 0


def test_a_machine_without_a_card_gets_the_emulator(run):
    done = run("", VERIFY)
    assert done.returncode == 0 and "emulated" in done.stdout, done.stderr


def test_a_card_that_fails_does_not_hide_the_next(run):
    assert "Stand-in (cuda:1)" in run("-+", "list devices").stdout
