<!-- A can that stands 1 mm deep on the corner of a cube. -->
<mujoco model="can_at_corner">
  <worldbody>
    <geom type="box" size="0.1 0.1 0.1"/>
    <body pos="0.08 -0.1 0.1501" euler="1 3 40"><freejoint/><geom type="cylinder" size="0.05 0.05"/></body>
  </worldbody>
</mujoco>
