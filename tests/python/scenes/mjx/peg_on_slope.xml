<!-- A capsule that stands upright on a slope. -->
<mujoco model="peg_on_slope">
  <worldbody>
    <geom type="plane" size="1 1 1" euler="20 0 0"/>
    <body pos="0 0 0.152"><freejoint/><geom type="capsule" size="0.05 0.1"/></body>
  </worldbody>
</mujoco>
