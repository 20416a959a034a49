<!-- A ball whose centre is on the axis of a slanted rod. -->
<mujoco model="skewered_ball">
  <worldbody>
    <geom type="sphere" size="0.05"/>
    <body><freejoint/><geom type="capsule" size="0.01" fromto="-0.1 0 -0.1 0.1 0 0.1"/></body>
  </worldbody>
</mujoco>
