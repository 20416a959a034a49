<!-- A rod that leans on the edge of a cube, at 7° to its top. -->
<mujoco model="rod_over_edge">
  <worldbody>
    <geom type="box" size="0.1 0.1 0.1"/>
    <body pos="0.1 0 0.149" euler="0 97 0"><freejoint/><geom type="capsule" size="0.05 0.1"/></body>
  </worldbody>
</mujoco>
