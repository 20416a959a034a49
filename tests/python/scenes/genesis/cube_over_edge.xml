<!-- A cube that overhangs another, and is tilted by 1°. -->
<mujoco model="cube_over_edge">
  <worldbody>
    <geom type="box" size="0.1 0.1 0.1"/>
    <body pos="0.06 0.1 0.149" euler="-1 0 50"><freejoint/><geom type="box" size="0.05 0.05 0.05"/></body>
  </worldbody>
</mujoco>
