<!-- A ball that is 2 mm above a cube, and within their margin of 1 cm. -->
<mujoco model="ball_in_margin">
  <worldbody>
    <geom type="box" size="0.1 0.1 0.1" margin="0.01"/>
    <body pos="0 0 0.152"><freejoint/><geom size="0.05"/></body>
  </worldbody>
</mujoco>
