<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.390969962 -0.790298223 -0.435392678 0.181671277">
      <geom name="a0" type="cylinder" size="0.00100000005 0.0562225729 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.112285525 0.139845461 0.110888861" quat="0.402464092 0.901747346 0.0930732712 -0.12732549">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0697693303 0.184095562 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
