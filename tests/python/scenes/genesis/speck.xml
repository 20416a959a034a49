<!-- A body whose mass is under float32's epsilon. -->
<mujoco>
  <worldbody>
    <body><joint type="slide"/><geom size="1e-3" mass="4e-9"/></body>
  </worldbody>
</mujoco>
