<!-- A bead on a capsule that is 1 cm long. -->
<mujoco model="bead_on_pin">
  <worldbody>
    <geom type="capsule" size="0.002 0.005" euler="0 90 0"/>
    <body pos="0.004 0 0.0039"><freejoint/><geom size="0.002"/></body>
  </worldbody>
</mujoco>
