<!-- Two cubes whose edges cross, 2 mm deep. -->
<mujoco model="crossed_edges">
  <worldbody>
    <geom type="box" size="0.1 0.1 0.1" euler="45 0 0"/>
    <body pos="0 0 0.28084" euler="0 45 0"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body>
  </worldbody>
</mujoco>
