<mujoco model="condims">
  <option timestep="0.002" gravity="1.2 0.5 -9.81"/>
  <include file="condims_world.xml"/>
</mujoco>
