<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.0367075168 0.0367729887 0.0268179402" quat="0.565547764 0.301064551 -0.43826142 -0.630430639">
      <geom name="a0" type="capsule" size="0.0654034242 0.158929944 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.127139226 0.0466092378 0.228832349" quat="0.375599712 -0.32237196 0.552332342 0.670768321">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.081132412 0.114713356 0.0551539846" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
