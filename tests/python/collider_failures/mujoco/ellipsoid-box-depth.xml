<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.591070175 0.696904004 -0.119686373 -0.388118565">
      <geom name="a0" type="ellipsoid" size="0.036387343 0.158852369 0.0457334369" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.00451549608 -0.0137259839 0.32403636" quat="0.548196852 0.723733425 -0.404049277 0.11150942">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0716690272 0.153367758 0.0807713643" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
