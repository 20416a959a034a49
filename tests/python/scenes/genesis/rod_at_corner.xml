<!-- A rod that lies 1 mm deep on the corner of a cube. -->
<mujoco model="rod_at_corner">
  <worldbody>
    <geom type="box" size="0.1 0.1 0.1"/>
    <body pos="0.09 -0.11 0.1282" euler="1 5 0"><freejoint/><geom type="capsule" size="0.03" fromto="-0.1 0 0 0.1 0 0"/></body>
  </worldbody>
</mujoco>
