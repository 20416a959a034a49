<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.565765917 0.347499341 0.560639501 -0.494809538">
      <geom name="a0" type="sphere" size="0.0777282491 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.05728852 -0.0183907058 -0.00603890885" quat="0.705821812 -0.689174294 -0.147755906 0.0708695874">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0660541058 0.0690459684 0.0588095784" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
