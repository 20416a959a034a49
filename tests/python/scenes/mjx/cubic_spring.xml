<!-- A spring whose force is a polynomial. -->
<mujoco model="cubic_spring">
  <worldbody>
    <body><joint name="x" type="slide" axis="1 0 0" stiffness="10 0 1000"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <keyframe><key qpos="0.1"/></keyframe>
</mujoco>
