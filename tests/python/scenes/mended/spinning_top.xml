<!-- A lopsided body spins on a ball joint, so the implicit step needs the slope of its bias force. -->
<mujoco>
  <option integrator="implicit" timestep="0.01"/>
  <worldbody>
    <body>
      <joint type="ball"/>
      <geom type="box" size="0.1 0.2 0.3" pos="0.05 0 0.1"/>
    </body>
  </worldbody>
  <keyframe>
    <key qvel="3 5 7"/>
  </keyframe>
</mujoco>
