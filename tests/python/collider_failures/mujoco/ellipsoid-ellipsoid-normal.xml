<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.669621468 -0.629789889 0.321503848 0.227171868">
      <geom name="a0" type="ellipsoid" size="0.0984380692 0.177176043 0.072358124" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.101164989 -0.0256622043 0.0899572223" quat="0.185420513 0.858697414 0.460607797 0.126879767">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0830117017 0.0924748555 0.0592205524" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
