<!-- A ball that is 1 mm deep in the floor, in a pyramid with an impratio of 10. -->
<mujoco model="stiff_pyramid">
  <option impratio="10"/>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 0.099" euler="0 0 0"><freejoint/><geom size="0.1" mass="1"/></body>
  </worldbody>
</mujoco>
