<mujoco>
  <asset>
    <mesh name="b0" vertex="0.04459152 -0.100350358 0.08805269 0.04459152 0.100350358 0.08805269 0.04459152 0.100350358 -0.08805269 0.04459152 -0.100350358 -0.08805269 -0.08918304 -3.42607225e-17 0.08805269 -0.08918304 -3.42607225e-17 -0.08805269"/>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.0243636742 -0.0157590695 -0.905232668 -0.423924357">
      <geom name="a0" type="capsule" size="0.0460468531 0.116035379 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.135270581 -0.0867149085 -0.0462009013" quat="0.348610997 -0.33820948 -0.681759775 0.54707253">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
