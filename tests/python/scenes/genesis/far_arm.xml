<!-- An arm of two links that is 4 km from the origin, and past a limit. -->
<mujoco model="far_arm">
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="4000 0 1">
      <joint axis="0 1 0"/><geom type="capsule" size="0.015" fromto="0 0 0 0.2 0 0"/>
      <body pos="0.2 0 0"><joint axis="0 1 0" range="-25 25"/><geom type="capsule" size="0.015" fromto="0 0 0 0.12 0 0"/></body>
    </body>
  </worldbody>
  <keyframe><key qpos="0 0.5"/></keyframe>
</mujoco>
