"""Another model for each world, as domain randomisation gives them."""

import copy

import mujoco
import numpy as np

from ..arrays import Arrays
from .engine import Engine, field_of

_DRAWN = "body_mass body_inertia dof_damping dof_armature geom_friction actuator_gainprm actuator_biasprm opt_gravity"
_SIZES = "geom_size geom_rbound geom_aabb"
_DERIVED = "body_subtreemass body_invweight0 dof_invweight0 tendon_invweight0 actuator_acc0 stat_meaninertia"
_SCALABLE = [mujoco.mjtGeom(kind).value for kind in range(mujoco.mjtGeom.mjGEOM_SPHERE, mujoco.mjtGeom.mjGEOM_MESH)]


def _vary(model: mujoco.MjModel, random: np.random.Generator) -> None:
    def factors(count: int, spread: float) -> np.ndarray:
        return random.uniform(1 - spread, 1 + spread, (count, 1))

    masses = factors(model.nbody, 0.3)
    model.body_mass *= masses[:, 0]
    model.body_inertia *= masses * factors(model.nbody, 0.1)
    model.dof_damping *= factors(model.nv, 0.3)[:, 0]
    model.dof_armature *= factors(model.nv, 0.3)[:, 0]
    model.geom_friction *= factors(model.ngeom, 0.3)
    # A servo's gain and bias belong together. The parameters of a muscle are no gains.
    is_servo = (model.actuator_gaintype <= mujoco.mjtGain.mjGAIN_AFFINE.value)[:, None]
    gains = np.where(is_servo, factors(len(is_servo), 0.2), 1)
    model.actuator_gainprm *= gains
    model.actuator_biasprm *= gains
    # Geoms only shrink, so that no start is deeper in contact than the model's own.
    sizes = np.where(np.isin(model.geom_type, _SCALABLE)[:, None], random.uniform(0.9, 1, (model.ngeom, 1)), 1)
    model.geom_size *= sizes
    model.geom_rbound *= sizes[:, 0]
    model.geom_aabb *= sizes
    model.opt.gravity += np.linalg.norm(model.opt.gravity) * random.uniform(-0.1, 0.1, 3)


def randomize(engine: Engine, worlds: int, seed: int = 0) -> None:
    """Gives each of so many worlds its own masses, inertias, damping, friction, gains, sizes and gravity."""
    original = engine.compile()
    model, data = copy.copy(original), mujoco.MjData(original)
    names = [name for name in f"{_DRAWN} {_SIZES} {_DERIVED}".split() if name not in engine.shared_parameters]
    drawn: dict[str, list[np.ndarray]] = {name: [] for name in names}
    for world in range(worlds):
        for name in names:
            setattr(*field_of(model, name), getattr(*field_of(original, name)))
        _vary(model, np.random.default_rng([seed % 2**64, world]))
        mujoco.mj_setConst(model, data)
        for name in names:
            drawn[name].append(np.array(getattr(*field_of(model, name))))
    parameters: Arrays = {name: np.stack(rows) for name, rows in drawn.items()}
    engine.set_parameters({name: values for name, values in parameters.items() if values.size > 0})
