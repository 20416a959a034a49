<!-- A muscle whose force depends strongly on its velocity. -->
<mujoco model="fast_muscle">
  <option integrator="implicitfast"/>
  <worldbody>
    <body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><muscle joint="x" force="1000" lengthrange="-0.1 0.1"/></actuator>
  <keyframe><key act="1" ctrl="1" qvel="-0.3"/></keyframe>
</mujoco>
