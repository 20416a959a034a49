<!-- A ball joint on a spring, turned by 74° about a slanted axis. -->
<mujoco model="sprung_ball">
  <worldbody>
    <body><joint type="ball" stiffness="1"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <keyframe><key qpos="0.8 0.36 0.48 0"/></keyframe>
</mujoco>
