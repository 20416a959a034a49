<!-- With a sparse Jacobian, a joint lies on its limit, and some worlds finish their solves before others. -->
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
