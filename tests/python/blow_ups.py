"""Small models that blow up, and recordings of them by MuJoCo itself, which truestep has not written."""

import mujoco
import numpy as np
from truestep import _core
from truestep.recorder.recording import Recording

ARM = """<mujoco model="arm"><option timestep="0.004" {option}/><worldbody>
  <geom name="floor" type="plane" size="1 1 1"/>
  <body name="upper" pos="0 0 0.6"><joint name="shoulder" axis="0 1 0" damping="0.1" {shoulder}/>
    <geom name="upper" type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"/>
    <body name="lower" pos="0.2 0 0"><joint name="elbow" axis="0 1 0" damping="0.05" {elbow}/>
      <geom name="lower" type="capsule" fromto="0 0 0 0.2 0 0" size="0.02" {lower}/></body></body>
  <body name="crate" pos="1 0 {height}"><freejoint name="crate"/>
    <geom name="crate" type="box" size="0.2 0.2 0.2" {crate}/></body>
</worldbody><tendon><fixed name="cord" {cord}><joint joint="elbow" coef="1"/></fixed></tendon>
<actuator><position name="lift" joint="shoulder" kp="5" kv="{kv}"/>
  <motor name="bend" joint="elbow" gear="0.1"/></actuator>
{rest}</mujoco>"""
USUAL = dict.fromkeys(("option", "shoulder", "elbow", "lower", "crate", "cord", "rest"), "") | {
    "kv": 0.1,
    "height": 0.2,
}
STIFF = 'solref="-1.5e5 -50"'


def arm(folder, name="arm", **changes):
    path = folder / f"{name}.xml"
    path.write_text(ARM.format(**USUAL | changes))
    return path


def record(path, before=None, after=None, of_model=None, steps=400):
    """`before` and `after` get the step's number and the data. The file ends with the first step past the limit."""
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
    if of_model:
        of_model(model)
    data, rows = mujoco.MjData(model), []
    data.qvel = np.random.default_rng(0).normal(0, 0.05, model.nv)
    for step in range(steps):
        if before:
            before(step, data)
        row = {name: getattr(data, name).copy() for name in ["qpos", "qvel", "ctrl", "qfrc_applied", "xfrc_applied"]}
        mujoco.mj_step(model, data)
        if after:
            after(step, data)
        left = {"qpos_next": data.qpos, "qvel_next": data.qvel, "qacc": data.qacc, "qfrc_smooth": data.qfrc_smooth}
        rows.append(row | {name: values.copy() for name, values in left.items()})
        if not (abs(data.qvel) < [1000, 1000, 100, 100, 100, 1000, 1000, 1000]).all() or np.isnan(data.qpos).any():
            break
    recording = Recording.of_model(model, "mujoco", "MuJoCo")
    recording.world = 7
    recording.take_steps(
        {name: np.array([row[name] for row in rows[-32:]]) for name in rows[0]}, max(len(rows) - 32, 0)
    )
    _core.write_recording(path.with_suffix(".h5"), recording.parts())
    return path.with_suffix(".h5")


def at(when, name, index, value):
    def change(step, data):
        if step == when:
            getattr(data, name)[index] = value

    return change
