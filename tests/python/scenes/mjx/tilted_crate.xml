<!-- A cube whose four lower corners are 1 to 7 mm deep in the floor. -->
<mujoco model="tilted_crate">
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 0.096" euler="0.6 1.2 0"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body>
  </worldbody>
</mujoco>
