<!-- An actuator with a damping and an armature of its own. -->
<mujoco model="geared_motor">
  <worldbody>
    <body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><motor joint="x" damping="5" armature="1"/></actuator>
  <keyframe><key qvel="1"/></keyframe>
</mujoco>
