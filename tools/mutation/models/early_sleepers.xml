<!-- A crate on the floor and a balloon that touches nothing fall asleep at once, while a ball is in flight. -->
<mujoco>
  <option timestep="0.002" sleep_tolerance="0.05"><flag sleep="enable"/></option>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="1 0 3"><freejoint/><geom size="0.05"/></body>
    <body pos="0 0 0.0499"><freejoint/><geom type="box" size="0.1 0.1 0.05"/></body>
    <body pos="0 1 1" gravcomp="0.99"><freejoint/><geom size="0.1"/></body>
  </worldbody>
</mujoco>
