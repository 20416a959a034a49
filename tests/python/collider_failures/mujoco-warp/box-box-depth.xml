<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0 0 -0.871531427 0.490339637">
      <geom name="a0" type="box" size="0.0953428373 0.0577433221 0.0782165453" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.00904536806 0.119961359 0.254065216" quat="0.661817551 0.175914392 -0.684873521 -0.248997912">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0865294114 0.162699863 0.0320977569" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
