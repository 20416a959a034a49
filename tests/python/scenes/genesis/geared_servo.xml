<!-- A servo with a gear of 2, which is 0.1 m from its target. -->
<mujoco model="geared_servo">
  <worldbody>
    <body><joint name="slide" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><position joint="slide" kp="10" gear="2"/></actuator>
  <keyframe><key qpos="0.1"/></keyframe>
</mujoco>
