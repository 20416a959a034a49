"""Times MuJoCo Warp's step with and without the recorder, in turns, and then records one bad world of that batch."""

import argparse
import statistics
import time
from typing import Any

import mujoco_warp as mjw
import numpy as np
import warp as wp
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.warp_data import clone, get, put
from truestep.adapters.warp_model import put_parameters
from truestep.recorder import attach


def graph_of(m: Any, d: Any) -> Any:
    with wp.ScopedCapture() as capture:
        mjw.step(m, d)
    return capture.graph


def seconds_of(graph: Any, steps: int) -> float:
    wp.synchronize_device()
    started = time.perf_counter()
    for _ in range(steps):
        wp.capture_launch(graph)
    wp.synchronize_device()
    return (time.perf_counter() - started) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--worlds", type=int, default=8192)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--steps", type=int, default=25, help="of each side in each round")
    parser.add_argument("--folder", default="recordings")
    options = parser.parse_args()
    engine, random = MujocoWarp(options.model, "cuda"), np.random.default_rng(0)
    model, m, start = engine.compiled, engine.m, engine.start
    put_parameters(m, model, {"jnt_stiffness": np.stack([model.jnt_stiffness] * options.worlds)})
    engine.reset({name: np.stack([start[name]] * options.worlds) for name in ("qpos", "qvel")})
    plain, recorded = engine.d, clone(engine.d)
    with attach(model, m, recorded, folder=options.folder) as recorder:
        sides = [(d, graph_of(m, d)) for d in (plain, recorded)]
        times: list[list[float]] = [[], []]
        for turn in range(options.rounds):
            # Both sides take each round from the same state under the same controls, and go first in turns.
            state = {name: get(getattr(plain, name)) for name in ("qpos", "qvel", "qacc_warmstart")}
            state["ctrl"] = start["ctrl"] + random.uniform(-0.3, 0.3, plain.ctrl.shape)
            for side in (turn % 2, 1 - turn % 2):
                for name, values in state.items():
                    put(getattr(sides[side][0], name), values)
                times[side].append(seconds_of(sides[side][1], options.steps))
        costs = [with_it / without - 1 for without, with_it in zip(*times, strict=True)]
        without, with_it = (1e3 * statistics.median(own) for own in times)
        low, middle, high = statistics.quantiles(costs)
        print(f"{options.worlds} worlds of {engine.case_name} on {engine.description}")
        print(f"A step takes {without:.4f} ms without the recorder, and {with_it:.4f} ms with it.")
        print(f"It costs {middle:.2%}, with quartiles of {low:.2%} and {high:.2%}.")
        print(f"It holds {recorder.bytes / 1e6:.0f} MB.")
        print(f"Those rounds have written {len(recorder.flush())} files.")

        world, joint = 4711 % options.worlds, model.njnt - 1
        stiffnesses = get(m.jnt_stiffness)
        stiffnesses[world, joint] = 30 / model.dof_invweight0[-1] / model.opt.timestep**2
        put(m.jnt_stiffness, stiffnesses)
        seconds_of(sides[1][1], 50)
        print(f"With too stiff a spring on {model.joint(joint).name} of world {world}:", *recorder.flush())


if __name__ == "__main__":
    main()
