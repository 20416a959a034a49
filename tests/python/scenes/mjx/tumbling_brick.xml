<!-- A free body that turns about none of its principal axes. -->
<mujoco model="tumbling_brick">
  <option integrator="implicitfast"/>
  <worldbody>
    <body><freejoint/><geom type="box" size="0.05 0.1 0.2"/></body>
  </worldbody>
  <keyframe><key qvel="0 0 0 10 20 30"/></keyframe>
</mujoco>
