"""Where MuJoCo Warp takes another route than the reference, it keeps the bounds and breaks only the sharp ones."""

import mujoco
import numpy as np
import pytest
import truestep
import warp as wp
from mujoco_warp._src import smooth
from support import ROOT, public_model
from truestep.adapters import inject
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.warp_data import get, put


def failed_checks(stage, inputs, outputs, **options):
    return {failure["check"] for failure in truestep.check(stage, inputs, outputs, precision=32, **options).failures}


@pytest.mark.parametrize("case", ["humanoid", "snake_33dof", "g1.xml"])
def test_its_pointer_jumping(case, monkeypatch):
    # The engine keeps this kernel for CUDA, but Warp can run its blocks of threads on the CPU too.
    monkeypatch.setattr(wp.config, "enable_cpu_blocks", True)
    monkeypatch.setattr(smooth, "kinematics1", smooth._kinematics_lanes_launch)
    engine = MujocoWarp(public_model(case) if "." in case else case, "cpu")
    inputs, outputs = engine.call("dynamics", dict(engine.golden["dynamics"].inputs))
    assert failed_checks("dynamics", inputs, outputs) == set()
    assert "bound-frames" in failed_checks("dynamics", inputs, outputs, sharp=True)
    assert "bound-frames" in failed_checks("dynamics", inputs, outputs | {"xpos": outputs["xpos"] * np.float32(1.001)})


def test_it_adds_the_margin_back_to_show_a_position(tmp_path):
    model = tmp_path / "margin.xml"
    model.write_text("""<mujoco><worldbody><geom type="plane" size="1 1 1" margin=".03"/>
      <body pos="0 0 .00113"><freejoint/><geom size=".001"/></body></worldbody></mujoco>""")
    engine = MujocoWarp(model, "cpu")
    inputs, outputs = engine.call("rows", dict(engine.golden["rows"].inputs))
    shown = get(engine._injector._spare[len(outputs["nefc"])].efc.pos)[:, : outputs["efc_D"].shape[1]]
    assert failed_checks("rows", inputs, outputs | {"efc_pos": shown}) == set()
    assert failed_checks("rows", inputs, outputs | {"efc_pos": shown}, sharp=True) == {"bound-aref"}
    assert failed_checks("rows", inputs, outputs | {"efc_pos": shown + np.float32(1e-7)}) == {"bound-aref"}


def sliding_cones(jacobian, more_dofs=0):
    spec = mujoco.MjSpec.from_file(str(ROOT / "tests/python/scenes/sliding_cones.xml"))
    spec.option.jacobian = getattr(mujoco.mjtJacobian, f"mjJAC_{jacobian}")
    link = spec.worldbody
    for _ in range(more_dofs):
        link = link.add_body(pos=[0, 0, 1])
        link.add_joint(damping=1)
        link.add_geom(size=[0.1, 0, 0])
    return MujocoWarp(spec)


def test_cones_that_only_its_factorisation_gets_are_named():
    assert "only inside its factorisation" in inject(sliding_cones("SPARSE")).skipped["hessian"]


@pytest.mark.parametrize(("jacobian", "more_dofs"), [("DENSE", 0), ("SPARSE", 40)])
def test_its_hessian_is_judged_with_the_cones_that_it_makes_itself(jacobian, more_dofs):
    engine = sliding_cones(jacobian, more_dofs)
    inputs, outputs = engine.call("hessian", dict(engine.golden["hessian"].inputs))
    assert (inputs["efc_state"] == int(mujoco.mjtConstraintState.mjCNSTRSTATE_CONE)).any()
    truestep.check("hessian", inputs, outputs).require()
    # The engine then has another μ than the rows were made for.
    put(engine._injector.m.opt.impratio_invsqrt, [1.01 / np.sqrt(engine.compiled.opt.impratio)])
    assert not truestep.check("hessian", *engine.call("hessian", inputs))
