<!-- A tendon with a damper between two trees. -->
<mujoco model="shared_damper">
  <option integrator="implicitfast"/>
  <worldbody>
    <body><joint name="a" type="slide" axis="1 0 0"/><geom size="0.1" mass="1" contype="0"/></body>
    <body pos="0 1 0"><joint name="b" type="slide" axis="1 0 0"/><geom size="0.1" mass="1" contype="0"/></body>
  </worldbody>
  <tendon><fixed damping="50"><joint joint="a" coef="1"/><joint joint="b" coef="-1"/></fixed></tendon>
  <keyframe><key qvel="1 0"/></keyframe>
</mujoco>
