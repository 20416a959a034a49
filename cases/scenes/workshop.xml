<mujoco model="workshop">
  <option timestep="0.002" impratio="2"/>
  <include file="workshop_world.xml"/>
</mujoco>
