<mujoco model="workshop_implicit">
  <option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="4"/>
  <include file="workshop_world.xml"/>
</mujoco>
