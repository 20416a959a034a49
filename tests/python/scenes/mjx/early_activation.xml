<!-- An actuator that takes its next activation. -->
<mujoco model="early_activation">
  <worldbody>
    <body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><general joint="x" dyntype="filter" dynprm="0.01" gainprm="10" actearly="true"/></actuator>
  <keyframe><key ctrl="1"/></keyframe>
</mujoco>
