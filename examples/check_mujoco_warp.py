"""Checks MuJoCo Warp on each model that is named: python check_mujoco_warp.py humanoid.xml ice_mu_1e-4"""

import sys

from truestep.adapters import inject, shadow
from truestep.adapters.mujoco_warp import MujocoWarp

held = True
for model in sys.argv[1:] or ["humanoid"]:
    engine = MujocoWarp(model)
    for examination in (inject(engine), shadow(engine, steps=100, worlds=2, reproducers="reproducers")):
        print(examination, end="\n\n")
        held = held and bool(examination)
sys.exit(0 if held else 1)
