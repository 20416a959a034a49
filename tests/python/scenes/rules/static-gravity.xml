<!-- An accelerometer on a body that cannot move. -->
<mujoco>
  <worldbody>
    <body>
      <site name="still"/>
      <geom size="0.1"/>
    </body>
    <body pos="0 0 1">
      <joint type="ball"/>
      <geom size="0.1" pos="0.1 0 0"/>
    </body>
  </worldbody>
  <sensor>
    <accelerometer site="still"/>
  </sensor>
</mujoco>
