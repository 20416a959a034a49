<mujoco>
  <asset>
    <hfield name="a0" nrow="5" ncol="5" size="0.400000006 0.300000012 0.137969315 0.168984652" elevation="0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"/>
  </asset>
  <worldbody>
    <body pos="2.99415048e-10 -1.09606735e-09 0.0689846575" quat="-0.707106769 0 0 0.707106769">
      <geom name="a0" type="hfield" hfield="a0" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0717734993 -0.039645873 0.11181812" quat="0.658619761 -0.353942931 -0.612147391 -0.257332414">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0361322723 0.157013297 0.0848907977" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
