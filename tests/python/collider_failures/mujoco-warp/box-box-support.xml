<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.377035916 -0.14635253 0.867073953 -0.290873945">
      <geom name="a0" type="box" size="0.039503973 0.0593755171 0.0636165962" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0282140542 0.121158518 -0.124598578" quat="0.333248466 0.870114505 -0.16502136 -0.323441148">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0797599107 0.104070283 0.0818997622" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
