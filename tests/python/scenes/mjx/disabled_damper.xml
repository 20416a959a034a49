<!-- A damper that the flag switches off. -->
<mujoco model="disabled_damper">
  <option gravity="10 0 0"><flag damper="disable"/></option>
  <worldbody>
    <body><joint name="x" type="slide" axis="1 0 0" damping="100"/><geom size="0.1" mass="1"/></body>
  </worldbody>
</mujoco>
