"""Prints the registers, scratch and occupancy of every HIP kernel, as reported during `./run build hip`."""

import argparse
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Kernel:
    name: str
    vector_registers: int  # with the accumulation registers, which share their file
    scalar_registers: int
    scratch_bytes: int  # of each lane
    waves: int  # on each SIMD, as far as the registers allow


def readable(mangled: list[str]) -> list[str]:
    names = subprocess.run(["c++filt"], input="\n".join(mangled), capture_output=True, text=True, check=True).stdout
    names = re.sub(r"truestep::(gpu::)?|\(anonymous namespace\)::| (?=>)", "", names)
    return [re.sub(r"^void simt::entry<(.*)>\(.*", r"\1", name) for name in names.splitlines()]


def read_kernels(build: Path) -> list[Kernel]:
    kernels = []
    for path in sorted(build.glob("gpu/hip_*.remarks")):
        for report in path.read_text().split("remark: Function Name: ")[1:]:
            figures = {key: int(value) for key, value in re.findall(r"remark: +(\w+)(?: \[.*\])?: (\d+) ", report)}
            if report.startswith("_ZN8truestep4simt5entry"):
                vectors = figures["VGPRs"] + figures.get("AGPRs", 0)
                scalars = figures.get("TotalSGPRs") or figures["SGPRs"]
                kernels.append(
                    Kernel(report.split()[0], vectors, scalars, figures["ScratchSize"], figures["Occupancy"])
                )
    for kernel, name in zip(kernels, readable([kernel.name for kernel in kernels]), strict=True):
        kernel.name = name
    return sorted({kernel.name: kernel for kernel in kernels}.values(), key=lambda kernel: kernel.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path(__file__).parents[1] / "build")
    build = parser.parse_args().build
    kernels = read_kernels(build)
    if not kernels:
        parser.error(f"{build} holds no report of a HIP kernel; run: ./run build hip")
    print("vector  scalar  scratch  waves  kernel")
    for one in kernels:
        print(f"{one.vector_registers:6}  {one.scalar_registers:6}  {one.scratch_bytes:7}  {one.waves:5}  {one.name}")


if __name__ == "__main__":
    main()
