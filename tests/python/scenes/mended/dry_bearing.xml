<!-- A fast joint has dry friction. The gain of a late iteration is lost in the rounding of that large cost. -->
<mujoco>
  <option solver="CG"/>
  <worldbody>
    <body>
      <joint type="ball" range="0 10" frictionloss="20"/>
      <geom type="box" size="0.1 0.2 0.05" pos="0.1 0.2 -0.1"/>
    </body>
  </worldbody>
  <keyframe>
    <key qpos="0.9959 0.0905 0 0" qvel="1 5 -4"/>
  </keyframe>
</mujoco>
