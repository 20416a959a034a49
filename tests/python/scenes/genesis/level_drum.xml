<!-- A drum that stands 1 mm deep on the floor, and is tilted by a fiftieth of a degree. -->
<mujoco model="level_drum">
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 0.199" euler="180.02 0 5"><freejoint/><geom type="cylinder" size="0.3 0.2"/></body>
  </worldbody>
</mujoco>
