<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.111014627 0.491456896 0.508399546 0.698337853">
      <geom name="a0" type="ellipsoid" size="0.0434630215 0.172266945 0.0342406854" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0593753047 -0.0651091188 0.175182596" quat="0.210269257 -0.68702215 0.167280212 0.675133109">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0317817517 0.074870728 0.0661584437" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
