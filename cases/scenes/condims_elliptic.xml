<mujoco model="condims_elliptic">
  <option timestep="0.002" gravity="1.2 0.5 -9.81" cone="elliptic" impratio="3" solver="CG" noslip_iterations="3"/>
  <include file="condims_world.xml"/>
</mujoco>
