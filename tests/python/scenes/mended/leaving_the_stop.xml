<!-- With a sparse Jacobian, a joint bounces off its limit, and the world has no rows after that. -->
<mujoco>
  <option jacobian="sparse" gravity="0 0 0"/>
  <worldbody>
    <body>
      <joint type="ball" range="0 10" solreflimit="-40000 0"/>
      <geom size="0.1" pos="0 0 -0.1"/>
    </body>
  </worldbody>
  <keyframe>
    <key qpos="0.9959 0.0905 0 0"/>
  </keyframe>
</mujoco>
