<!-- A servo at its force limit, which no velocity changes. -->
<mujoco model="saturated_servo">
  <option integrator="implicitfast"/>
  <worldbody>
    <body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><position joint="x" kp="1000" kv="100" forcerange="-10 10"/></actuator>
  <keyframe><key ctrl="1"/></keyframe>
</mujoco>
