<!-- A ball that is 1 mm deep in a plane, beside the part of it that is drawn. -->
<mujoco model="beyond_the_plane">
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="2 0 0.099" euler="0 0 0"><freejoint/><geom size="0.1"/></body>
  </worldbody>
</mujoco>
