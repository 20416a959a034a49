<!-- A joint lies on its limit, so the dense Jacobian has one row, and the rest of it is padding. -->
<mujoco>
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
