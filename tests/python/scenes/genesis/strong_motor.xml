<!-- A motor with a gain of 2, at the limit of its control. -->
<mujoco model="strong_motor">
  <worldbody>
    <body><joint name="slide" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><general joint="slide" gainprm="2" ctrlrange="-1 1"/></actuator>
  <keyframe><key ctrl="1"/></keyframe>
</mujoco>
