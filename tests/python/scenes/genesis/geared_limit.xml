<!-- A motor with a gear of 2, at the limit of its force. -->
<mujoco model="geared_limit">
  <worldbody>
    <body><joint name="slide" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><motor joint="slide" gear="2" forcerange="-1 1"/></actuator>
  <keyframe><key ctrl="1"/></keyframe>
</mujoco>
