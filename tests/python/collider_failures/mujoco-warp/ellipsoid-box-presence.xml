<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.359387875 0.696954668 -0.311542988 -0.536689401">
      <geom name="a0" type="ellipsoid" size="0.0844578072 0.115289338 0.00100000005" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0686822832 -0.192655802 -0.0144792767" quat="0.540385664 -0.807095885 0.154753134 -0.180640593">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.089731589 0.0702393726 0.0409310348" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
