<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.65154922 0.633845329 -0.412338555 -0.060832642">
      <geom name="a0" type="box" size="0.0806431547 0.142447576 0.0999179557" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.123353899 -0.155185685 -0.0291577987" quat="0.634305179 -0.649934232 0.062011864 -0.414001197">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0806431547 0.142447576 0.0999179557" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
