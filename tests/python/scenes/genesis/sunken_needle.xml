<!-- A slanted needle whose tip is deeper in the floor than it is thick. -->
<mujoco model="sunken_needle">
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body><freejoint/><geom type="capsule" size="0.001" fromto="0 0 -0.005 0.05 0 0.045"/></body>
  </worldbody>
</mujoco>
