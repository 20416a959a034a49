<!-- A weightless slider that is 10⁻¹¹ m past its limit. -->
<mujoco model="faint_limit">
  <option gravity="0 0 0"/>
  <worldbody>
    <body><joint name="slide" type="slide" axis="1 0 0" range="-1 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <keyframe><key qpos="1e-11"/></keyframe>
</mujoco>
