<mujoco>
  <asset>
    <mesh name="b0" vertex="0.04459152 -0.100350358 0.08805269 0.04459152 0.100350358 0.08805269 0.04459152 0.100350358 -0.08805269 0.04459152 -0.100350358 -0.08805269 -0.08918304 -3.42607225e-17 0.08805269 -0.08918304 -3.42607225e-17 -0.08805269"/>
  </asset>
  <worldbody>
    <body pos="0.012368626 -0.0153293582 -0.0575158745" quat="0.242468104 -0.438086271 -0.346608281 -0.793191254">
      <geom name="a0" type="capsule" size="0.0460468531 0.116035379 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0412133932 -0.289799213 -0.0945064127" quat="0.00357984402 -0.397117436 -0.37749362 0.836530626">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
