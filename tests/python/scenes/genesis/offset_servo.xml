<!-- A servo at its target, on a joint that has a ref. -->
<mujoco model="offset_servo">
  <worldbody>
    <body><joint name="slide" type="slide" axis="1 0 0" ref="0.1"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><position joint="slide" kp="10"/></actuator>
  <keyframe><key qpos="0.1" ctrl="0.1"/></keyframe>
</mujoco>
