<!-- A ball of 1,000 kg that is 1 mm deep in ice. -->
<mujoco model="heavy_puck">
  <worldbody>
    <geom type="plane" size="1 1 1" friction="0.01"/>
    <body pos="0 0 0.099" euler="0 0 0"><freejoint/><geom size="0.1" mass="1000" friction="0.01"/></body>
  </worldbody>
</mujoco>
