<!-- With a sparse Jacobian, a joint leaves its limit, and the world has no rows after that. -->
<mujoco>
  <option jacobian="sparse" gravity="0 0 0" timestep="0.01"/>
  <worldbody>
    <body>
      <joint type="ball" range="0 10"/>
      <geom size="0.1" pos="0 0 -0.1"/>
    </body>
  </worldbody>
  <keyframe>
    <key qpos="0.9959 0.0905 0 0"/>
  </keyframe>
</mujoco>
