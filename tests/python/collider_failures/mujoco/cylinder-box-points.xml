<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="120.042458 40.2090569 -79.1711807" quat="0.26827994 0.654236853 0.26827994 0.654236853">
      <geom name="a0" type="cylinder" size="0.0649932697 0.0687460229 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="119.881271 40.2870979 -78.9312973" quat="0 0 -0.33600238 0.941861153">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0982915461 0.172219649 0.0873546004" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
