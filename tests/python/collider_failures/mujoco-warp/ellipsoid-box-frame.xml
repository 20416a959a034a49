<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.369003147 0.481173038 -0.404155672 0.68481195">
      <geom name="a0" type="ellipsoid" size="0.0969408154 0.172995329 0.0725238174" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.098388277 -0.0147125972 0.146197259" quat="0.726650715 0.278614491 -0.489381433 0.393520653">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0324267074 0.0940287858 0.0842799768" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
