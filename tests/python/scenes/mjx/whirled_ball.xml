<!-- A ball that whirls about the point to which it is connected. -->
<mujoco model="whirled_ball">
  <worldbody>
    <body name="ball" pos="0.5 0 0"><freejoint/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <equality><connect body1="ball" anchor="-0.5 0 0"/></equality>
  <keyframe><key qvel="0 2 0 0 0 4"/></keyframe>
</mujoco>
